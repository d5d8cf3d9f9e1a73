#include "tests/cli/in_folder.h"
#include "tests/datasets/local_graph.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using SlowParts = InFolder;

TEST_F(SlowParts, ResumeOnOtherRanksAfterOneIsKilledAndPredict) {
  GNN_SKIP_WITHOUT_METIS();
  if (std::string_view(GNN_MPIRUN).empty()) GTEST_SKIP() << "this build has no MPI";
  const auto on = [&](int ranks, const std::string& arguments, const std::string& script = "") {
    return gnn(arguments,
               fmt::format("CUDA_VISIBLE_DEVICES= timeout 100 {} -n {} sh -c '{}\nexec \"$@\"' sh",
                           GNN_MPIRUN, ranks, script));
  };
  write_graph_file(scratch / "graph.h5", {{local_graph(600, 3000)}});
  EXPECT_THAT(on(2, "partition graph.h5 --parts 4 --out parts").err,
              ::testing::HasSubstr("leave out mpirun"));
  const nlohmann::json cut = gnn("partition graph.h5 --parts 4 --out parts --json").json();
  EXPECT_EQ(cut["parts"].size(), 4);
  EXPECT_EQ(cut["edges"], 3000);

  const std::string train =
      "train --dataset parts --model sage --fanout 4,4 --batch-size 64 --checkpoint run.h5 "
      "--checkpoint-every 2 --resume --json --epochs 100000";
  const Outcome killed = on(4, train,
                            "[ $PMIX_RANK = 2 ] && (while [ ! -e run.h5 ] && kill -0 $$; do sleep "
                            "0.01; done; kill -KILL $$) &");
  EXPECT_EQ(killed.status, 137);
  EXPECT_THAT(killed.out + killed.err, ::testing::HasSubstr("rank 2"));
  const Outcome resumed = on(3, train + " --patience 8");
  EXPECT_THAT(resumed.err, ::testing::HasSubstr("Resuming"));
  // The majority class gives a half.
  EXPECT_GT(resumed.json()["test_accuracy"], 0.8);
  EXPECT_EQ(gnn("eval --json --checkpoint run.h5 --dataset graph.h5").json()["val_accuracy"],
            resumed.json()["val_accuracy"]);

  EXPECT_EQ(on(2, "predict --checkpoint run.h5 --out two.npy --json").json()["ranks"], 2);
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --dataset graph.h5 --out one.npy").status, 0);
  EXPECT_TRUE(is_close(read_npy(scratch / "two.npy"), Array(read_npy(scratch / "one.npy"))));
}

using PartsOfTables = InFolder;

TEST_F(PartsOfTables, AreScoredByAModelThatWasTrainedOnTheTables) {
  GNN_SKIP_WITHOUT_METIS();
  scratch.write("e.csv", loops(30));
  scratch.write("n.csv", table_text("id,size,kind", 30, [](int i) {
                  return fmt::format("n{},{},k{}", i, i * 0.5, i % 2);
                }));
  const std::string tables = " --dataset e.csv --nodes n.csv --label kind";
  EXPECT_EQ(gnn("partition --parts 2 --out parts" + tables).status, 0);
  EXPECT_EQ(gnn("train --epochs 1 --checkpoint run.h5" + tables).status, 0);
  EXPECT_EQ(gnn("eval --json --checkpoint run.h5 --dataset parts").json()["val_accuracy"],
            gnn("eval --json --checkpoint run.h5").json()["val_accuracy"]);
}

}  // namespace
}  // namespace gnn::test
