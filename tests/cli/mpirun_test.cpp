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
  EXPECT_THAT(thrown.err, ::testing::HasSubstr("On rank 1: gnn: /dev/null/absent.json"));
  for (const auto& [name, cause] :
       {std::pair("Ends", "rank 1 is ending"), {"Exits", "rank 1 has called exit(0)"}}) {
    const Outcome left = on(
        2,
        fmt::format("gnn-tests --gtest_also_run_disabled_tests --gtest_filter=*LostRank.{}", name));
    EXPECT_EQ(left.status, 1);
    EXPECT_THAT(left.err, ::testing::HasSubstr(cause));
  }
}

TEST_F(Mpirun, KeepsSeparateRunsApart) {
  const std::string train = "gnn train --dataset generated --epochs 1 --json";
  const std::string own_seed = "set -- \"$@\" --seed $PMIX_RANK";
  const Outcome mixed = on(2, train, own_seed);
  EXPECT_THAT(mixed.err, ::testing::HasSubstr("GNN_JOIN_RANKS=0"));
  EXPECT_EQ(mixed.err.find("settings differ"), mixed.err.rfind("settings differ"));
  EXPECT_EQ(std::ranges::count(on(2, train, own_seed + "; export GNN_JOIN_RANKS=0").out, '\n'), 2);
  EXPECT_EQ(on(1, train, "\"$@\" >/dev/null").json()["ranks"], 1);
}

TEST_F(Mpirun, WeighsRanksByTheLabelsThatAreKnown) {
  // With no edge and features of 0, every output is the bias, whatever is dropped out.
  const int64_t nodes = 60;
  const Tensor is_sparse_row = (rand({nodes}) < 0.5).unsqueeze(1);
  const Tensor targets = where(is_sparse_row, randn({nodes, 4}) * 5, randn({nodes, 4}));
  const Data graph{.x = zeros({nodes, 2}),
                   .edge_index = EdgeIndex(empty({2, 0}, DType::Int64), nodes),
                   .y = where(is_sparse_row & (arange(4) > 0), NAN, targets)};
  write_graph_file(scratch_ / "graph.h5", {.data = {graph}, .task = Task::Regression});
  const auto loss_on = [&](int ranks) -> double {
    return on(ranks, "gnn train --epochs 1 --fanout 1 --batch-size 6 --json --dataset " +
                         scratch_ / "graph.h5")
        .json()["final_loss"];
  };
  EXPECT_NEAR(loss_on(3), loss_on(1), 1e-4);
}

}  // namespace
}  // namespace gnn::test
