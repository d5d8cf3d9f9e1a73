// The programs under mpirun.

#include <gnn/gnn.h>

#include "tests/cli/run_program.h"
#include "tests/support/files.h"
#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

class Mpirun : public ::testing::Test {
 protected:
  void SetUp() override {
    if (std::string_view(GNN_MPIRUN).empty()) GTEST_SKIP() << "this build has no MPI";
  }

  /// `script` is run by a shell in each rank's place, and has the command as "$@".
  static Outcome on(int ranks, const std::string& command, const std::string& script = "") {
    return run(command,
               fmt::format("CUDA_VISIBLE_DEVICES= timeout 100 {} -n {} sh -c '{}\nexec \"$@\"' sh",
                           GNN_MPIRUN, ranks, script));
  }

  Scratch scratch_;
};

TEST_F(Mpirun, TrainsSampledGraphSageOnCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  for (const std::string precision : {"fp32", "fp16"}) {
    const nlohmann::json result =
        on(2,
           "gnn train --dataset cora --model sage --fanout 10,10 --batch-size 32 --epochs 30 "
           "--json --precision " +
               precision)
            .json();
    EXPECT_EQ(result["ranks"], 2);
    EXPECT_GE(result["test_accuracy"], 0.77) << precision;
  }
}

TEST_F(Mpirun, RunsAUsersProgram) {
  const Outcome outcome = on(3, "many_ranks");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_GT(number_after(outcome.out, "Ranks: 3. Test accuracy: "), 0.7);
}

TEST_F(Mpirun, ShardsFeaturesForAModelThatOneProcessScores) {
  Data graph = citation_graph({.features = 60});
  graph.x = Tensor(graph.x) * 5 + 3;  // so that the ranks must agree on a scaling
  write_graph_file(scratch_ / "graph.h5", {.data = {graph}});
  const Outcome outcome = on(
      3, fmt::format("gnn train --dataset {} --model sage --fanout 5,5 --batch-size 139 --epochs "
                     "5 --shard-features --checkpoint {} --out {} --json",
                     scratch_ / "graph.h5", scratch_ / "run.h5", scratch_ / "out"));
  const double accuracy = outcome.json()["test_accuracy"];
  EXPECT_GT(accuracy, 0.3);
  EXPECT_EQ(outcome.err.find("Training"), outcome.err.rfind("Training"));
  EXPECT_EQ(std::ranges::count(bytes_of(scratch_ / "out/metrics.jsonl"), '\n'), 5);
  EXPECT_NEAR(run("gnn eval --json --checkpoint " + scratch_ / "run.h5").json()["test_accuracy"],
              accuracy, 0.002);
}

TEST_F(Mpirun, EndsTheJobWhenARankDiesAndResumesOnFewer) {
  Data graph = citation_graph({.features = 10});
  graph.x = {};  // so that a sharded embedding is trained
  write_graph_file(scratch_ / "graph.h5", {.data = {graph}});
  const std::string checkpoint = scratch_ / "run.h5";
  const std::string train = fmt::format(
      "gnn train --dataset {} --model sage --fanout 5,5 --checkpoint {} "
      "--checkpoint-every 2 --resume --json --epochs ",
      scratch_ / "graph.h5", checkpoint);
  const Outcome killed =
      on(3, train + "100000",
         fmt::format("[ $PMIX_RANK = 1 ] && (while [ ! -e {} ] && kill -0 $$; do sleep 0.01; done; "
                     "kill -KILL $$) &",
                     checkpoint));
  EXPECT_EQ(killed.status, 137);
  EXPECT_THAT(killed.out + killed.err, ::testing::HasSubstr("rank 1"));
  const Outcome resumed = on(2, train + "100000 --patience 3");
  EXPECT_THAT(resumed.err, ::testing::HasSubstr("Resuming"));
  EXPECT_EQ(run("gnn eval --json --checkpoint " + checkpoint).json()["val_accuracy"],
            resumed.json()["val_accuracy"]);
}

TEST_F(Mpirun, EndsTheJobWithTheCauseWhenARankThrowsOrLeaves) {
  const Outcome thrown = on(2, "gnn train --dataset generated --epochs 100000",
                            "[ $PMIX_RANK = 1 ] && set -- \"$@\" --config /dev/null/absent.json");
  EXPECT_EQ(thrown.status, 1);
  EXPECT_THAT(thrown.err, ::testing::HasSubstr("gnn, rank 1: /dev/null/absent.json"));
  const Outcome left = on(2, "gnn train --dataset generated --epochs 2",
                          "[ $PMIX_RANK = 0 ] && set -- \"$@\" --runs 2");
  EXPECT_EQ(left.status, 1);
  EXPECT_THAT(left.err, ::testing::HasSubstr("rank 1 is ending"));
  EXPECT_THAT(on(2, "gnn info generated").err, ::testing::HasSubstr("without mpirun"));
}

}  // namespace
}  // namespace gnn::test
