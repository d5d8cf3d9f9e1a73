// What a run must not lose, or write over.

#include "tests/cli/in_folder.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

class NothingLost : public InFolder {
 protected:
  void SetUp() override {
    write_nodes("f,label", 20, [](int i) { return fmt::format("{0},{0}", i % 2); });
  }

  /// Runs `action` once the file has any bytes, beside the program, which is $$ to it and "$@".
  static std::string once(const std::string& file, const std::string& action) {
    return fmt::format(
        R"(sh -c '(while [ ! -s {} ] && kill -0 $$; do sleep 0.01; done; {}) & exec "$@"' sh)",
        file, action);
  }

  const std::string endless = "train --dataset edges.csv --nodes nodes.csv --epochs 10000000 ";
};

TEST_F(NothingLost, AFinishedModelOutlastsANewRun) {
  train();
  fs::permissions(scratch / "run.h5", fs::perms::owner_read | fs::perms::owner_write);
  const std::string finished = text_of("run.h5");
  const std::string again = endless + "--checkpoint run.h5 --checkpoint-every 2 --seed 5";
  for (const auto& [signal, status] : {std::pair("KILL", 137), {"INT", 130}}) {
    fs::remove(scratch / "run.unfinished.h5");
    EXPECT_EQ(gnn(again, once("run.unfinished.h5", fmt::format("kill -{} $$", signal))).status,
              status);
    EXPECT_TRUE(text_of("run.h5") == finished) << signal;
  }
  EXPECT_EQ(gnn(again + " --lr 1e30").status, 1);
  EXPECT_TRUE(text_of("run.h5") == finished);
  const Outcome resumed = gnn("train --checkpoint run.h5 --resume --patience 1");
  EXPECT_THAT(resumed.err, HasSubstr("Resuming run.unfinished.h5"));
  EXPECT_FALSE(text_of("run.h5") == finished);
  EXPECT_FALSE(fs::exists(scratch / "run.unfinished.h5"));
  EXPECT_FALSE(fs::exists(scratch / ".run.h5.lock"));
}

TEST_F(NothingLost, AClosedTerminalSavesTheRun) {
  const Outcome outcome =
      gnn(endless + "--checkpoint run.h5 --out o",
          "env --default-signal=HUP " + once("o/metrics.jsonl", "kill -HUP $$"));
  EXPECT_EQ(outcome.status, 129);
  EXPECT_EQ(gnn("eval --checkpoint run.h5").status, 0);
}

TEST_F(NothingLost, LongEpochsAreSavedBeforeALauncherKills) {
  // The pause makes an epoch long. mpirun sends SIGKILL a second after Ctrl-C.
  const std::string action =
      "while [ ! -s run.h5 ] && kill -STOP $$; do sleep 0.3; kill -CONT $$; sleep 0.2; done; kill "
      "-KILL $$";
  EXPECT_EQ(gnn(endless + "--checkpoint run.h5 --out o",
                "timeout -s KILL 20 " + once("o/metrics.jsonl", action))
                .status,
            137);
  EXPECT_EQ(gnn("eval --checkpoint run.h5").status, 0);
}

TEST_F(NothingLost, ASecondRunIsKeptFromTheOutputs) {
  for (const std::string flags : {"--out o", "--checkpoint run.h5 --checkpoint-every 1"}) {
    const char* sign = flags == "--out o" ? "o/metrics.jsonl" : "run.h5";
    gnn(endless + flags, once(sign, R"(timeout 20 "$@" 2>second.txt; kill -TERM $$)"));
    EXPECT_THAT(text_of("second.txt"), HasSubstr("another run is writing there")) << flags;
  }
}

TEST_F(NothingLost, InputsAreNeverWrittenOver) {
  const std::string config =
      R"({"data": {"name": "edges.csv", "nodes": "nodes.csv"}, "epochs": 1})";
  scratch.write("config.json", config);
  EXPECT_EQ(gnn("train --config config.json --out .").status, 0);
  EXPECT_EQ(gnn("train --dataset generated --epochs 1 --out .").status, 0);
  EXPECT_EQ(text_of("config.json"), config);
  const std::string written = text_of("config.1.json");
  EXPECT_EQ(gnn("train --config config.1.json --epochs 2 --out .").status, 0);
  EXPECT_EQ(text_of("config.1.json"), written);

  scratch.write("in/metrics.jsonl", text_of("nodes.csv"));
  train();
  fs::copy_file(scratch / "run.h5", scratch / "run.npy");
  for (const char* command : {"train --dataset edges.csv --nodes in/metrics.jsonl --out in",
                              "train --config config.json --checkpoint config.json",
                              "predict --checkpoint run.npy --out ./run.npy"}) {
    EXPECT_THAT(gnn(command).err, HasSubstr("would be lost")) << command;
  }
}

}  // namespace
}  // namespace gnn::test
