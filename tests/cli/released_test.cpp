// The checkpoints of release 0.1.0 predict, score and resume for good.

#include <gnn/io/npy.h>

#include "tests/cli/run_program.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

class ReleasedRuns : public ::testing::Test {
 protected:
  static Outcome gnn(const std::string& arguments) {
    return run("gnn " + arguments, fmt::format("env -C '{}'", fixture("released").string()));
  }

  void expect_predictions(const std::string& name, const std::string& flags) const {
    const Outcome outcome = gnn(fmt::format("predict {} --out {}", flags, scratch / "p.npy"));
    ASSERT_EQ(outcome.status, 0) << name << outcome.err;
    EXPECT_TRUE(is_close(read_npy(scratch / "p.npy"),
                         Array(read_npy(fixture("released/" + name + ".npy")))))
        << name;
  }

  const nlohmann::json runs = nlohmann::json::parse(bytes_of(fixture("released/runs.json")));
  Scratch scratch;
};

TEST_F(ReleasedRuns, PredictAndScoreAsTheyDid) {
  for (const auto& [name, saved] : runs.items()) {
    const std::string flags =
        fmt::format("--checkpoint {}.h5 {}", name, saved["data"].get<std::string>());
    expect_predictions(name, flags);
    EXPECT_NEAR(gnn("eval --json " + flags).json()["val_loss"], saved["val_loss"], 1e-4) << name;
  }
}

TEST_F(ReleasedRuns, KeepTheirPreparationWhenResumed) {
  for (const std::string name : {"scaled", "gin", "node_ids", "scaled_graphs"}) {
    const std::string copy = scratch.write("run.h5", bytes_of(fixture("released/" + name + ".h5")));
    const std::string flags =
        fmt::format("--checkpoint {} {}", copy, runs[name]["data"].get<std::string>());
    const auto resumed = gnn("train --resume --epochs 4 --json " + flags).json();
    EXPECT_EQ(resumed["epochs"], 4) << name;
    const auto scores = gnn("eval --json " + flags).json();
    EXPECT_EQ(scores["val_accuracy"], resumed["val_accuracy"]) << name;
    // Unless the new epoch is the best one, the best weights are the old ones.
    if (scores["val_loss"] != gnn("eval --json --last " + flags).json()["val_loss"])
      expect_predictions(name, flags);
  }
}

}  // namespace
}  // namespace gnn::test
