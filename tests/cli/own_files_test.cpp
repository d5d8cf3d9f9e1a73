#include <gnn/io/npy.h>
#include <gnn/io/state_dict.h>
#include <gnn/models/make_model.h>
#include <gnn/train/checkpoint.h>

#include "tests/cli/run_program.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class OwnFiles : public ::testing::Test {
 protected:
  /// Runs in the scratch folder. There, f/ holds the fixtures.
  Outcome gnn(const std::string& arguments) const {
    return run("gnn " + arguments, fmt::format("env -C '{}'", scratch / ""));
  }

  void expect_refused(const std::string& arguments, const char* cause) const {
    const Outcome outcome = gnn(arguments);
    EXPECT_TRUE(outcome.status == 1 || outcome.status == 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
  }

  /// Two rings of 30, told apart by `pay`. A tenth of the nodes have no label.
  void SetUp() override {
    std::filesystem::create_directory_symlink(fixture(""), scratch / "f");
    std::string edges = "from,to\n", nodes = "id,pay,team,worth\n", labels;
    for (int i = 0; i < 60; ++i) {
      const char* team = i % 10 == 9 ? "" : i % 2 == 0 ? "=red" : "\"<b>, blue\"";
      edges += fmt::format("n{},n{}\n", i, (i + 2) % 60);
      nodes +=
          fmt::format("n{},{},{},{}.5\n", i, 90000 + 9000 * (i % 2) + i, team, 100000 * (i % 2));
      labels += fmt::format("n{} {}\n", i, i % 2);
    }
    scratch.write("edges.csv", edges);
    scratch.write("nodes.csv", nodes);
    scratch.write("labels.txt", labels);
  }

  Scratch scratch;
};

TEST_F(OwnFiles, EvaluateAndResumeOnceTheyHaveMoved) {
  const auto trained = gnn("train --dataset edges.csv --nodes nodes.csv --label team --epochs 2 "
                           "--checkpoint run.h5 --json")
                           .json();
  std::filesystem::create_directory(scratch / "new");
  for (const std::string name : {"edges.csv", "nodes.csv"}) {
    std::filesystem::rename(scratch / name, scratch / ("new/" + name));
  }
  const std::string moved = " --checkpoint run.h5 --dataset new/edges.csv --nodes new/nodes.csv";
  EXPECT_EQ(gnn("eval --json" + moved).json()["test_accuracy"], trained["test_accuracy"]);
  expect_refused("train --resume --label pay" + moved, "data.label was");
  expect_refused("train --resume --checkpoint run.h5 --dataset labels.txt", "data.name was");
  EXPECT_EQ(gnn("train --resume --epochs 3 --json" + moved).json()["epochs"], 3);
  EXPECT_EQ(gnn("eval --checkpoint run.h5").status, 0);
}

TEST_F(OwnFiles, TrainAndPredictOnOtherNodes) {
  const Outcome trained =
      gnn("train --dataset edges.csv --nodes nodes.csv --label team --features pay "
          "--epochs 30 --checkpoint run.h5 --out run --json");
  EXPECT_EQ(trained.json()["test_accuracy"], 1);
  EXPECT_THAT(trained.err, HasSubstr("There is no split"));
  EXPECT_THAT(bytes_of(scratch / "run/report.html"), Not(HasSubstr("<b>")));
  EXPECT_EQ(run("gnn eval --json --checkpoint " + scratch / "run.h5").json()["test_accuracy"], 1);

  scratch.write("new.txt", "@a @a\n-1 -1\n");
  scratch.write("new.csv", "id,age,pay\n@a,1,99030\n-1,2,90030\n");
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --dataset new.txt --nodes new.csv --out p.csv --json")
                .json()["rows"],
            2);
  EXPECT_THAT(bytes_of(scratch / "p.csv"), StartsWith("id,class,confidence\n'@a,\"<b>, blue\",0."));
  EXPECT_THAT(bytes_of(scratch / "p.csv"), HasSubstr("\n-1,'=red,0."));
  expect_refused("predict --checkpoint run.h5 --dataset new.txt --out p.csv",
                 "trained on a node table");
  expect_refused("predict --checkpoint run.h5 --out nodes.csv", "would be lost");
  expect_refused("convert edges.csv run.h5", "it is not replaced");
}

TEST_F(OwnFiles, FindFeaturesByNameAndNoticeChangedClasses) {
  const auto write_table = [&](bool is_swapped, const char* odd_class) {
    std::string table = is_swapped ? "id,b,a,label\n" : "id,a,b,label\n";
    for (int i = 0; i < 60; ++i) {
      const int first = (i + int{is_swapped}) % 2;
      table += fmt::format("n{},{},{},{}\n", i, first, 1 - first, i % 2 == 1 ? odd_class : "m");
    }
    scratch.write("t.csv", table);
  };
  write_table(false, "a");
  ASSERT_EQ(gnn("train --dataset edges.csv --nodes t.csv --epochs 20 --checkpoint run.h5").status,
            0);
  write_table(true, "a");
  EXPECT_EQ(gnn("eval --checkpoint run.h5 --json").json()["test_accuracy"], 1);
  expect_refused("predict --checkpoint run.h5 --nodes nodes.csv --out p.csv", "no column 'a'");
  write_table(false, "z");
  expect_refused("eval --checkpoint run.h5", "classes have changed");
  expect_refused("train --resume --checkpoint run.h5 --epochs 21", "class_names");
}

TEST_F(OwnFiles, RegressLargeValuesInHalfPrecision) {
  const auto result =
      gnn("train --dataset edges.csv --nodes nodes.csv --label worth --precision fp16 "
          "--epochs 50 --checkpoint run.h5 --json")
          .json();
  EXPECT_LT(result["test_rmse"], 10000);
  EXPECT_EQ(gnn("eval --checkpoint run.h5 --json").json()["test_rmse"], result["test_rmse"]);
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --out p.csv").status, 0);
  EXPECT_THAT(bytes_of(scratch / "p.csv"), StartsWith("id,value\nn0,"));
}

TEST_F(OwnFiles, EmbedNodesWithNoFeatures) {
  EXPECT_EQ(gnn("convert edges.csv g.h5 --nodes labels.txt --undirected --json").json()["edges"],
            120);
  const auto facts = gnn("info g.h5 --json").json();
  EXPECT_EQ(facts["class_counts"], nlohmann::json({30, 30}));
  EXPECT_EQ(facts["in_degree"]["max"], 2);
  for (const char* flags : {"", "--fanout 2,2 --batch-size 16", "--fanout 2,2,2 --model sage"}) {
    const Outcome trained =
        gnn(fmt::format("train --dataset g.h5 --epochs 40 --checkpoint run.h5 --json {}", flags));
    EXPECT_GT(trained.json()["test_accuracy"], 0.7) << flags;
    EXPECT_THAT(trained.err, HasSubstr("an embedding is trained"));
  }
  expect_refused("predict --checkpoint run.h5 --dataset f/graph.npz --out p.npy",
                 "nodes are others");
}

TEST_F(OwnFiles, TrainOnManyGraphs) {
  std::string edges, graphs, labels;
  for (int graph = 0; graph < 40; ++graph) {
    if (graph % 2 == 1) edges += fmt::format("{}, {}\n", 2 * graph + 1, 2 * graph + 2);
    graphs += fmt::format("{0}\n{0}\n", graph + 1);
    labels += graph % 2 == 1 ? "7\n" : "-3\n";
  }
  scratch.write("T/T_A.txt", edges);
  scratch.write("T/T_graph_indicator.txt", graphs);
  scratch.write("T/T_graph_labels.txt", labels);
  EXPECT_EQ(gnn("train --dataset T --epochs 20 --batch-size 8 --checkpoint run.h5 --json")
                .json()["test_accuracy"],
            1);
  EXPECT_EQ(gnn("predict --checkpoint run.h5 --out p.csv --json").json()["rows"], 40);
  EXPECT_THAT(bytes_of(scratch / "p.csv"), StartsWith("id,class,confidence\n1,-3,"));
  scratch.write("T/y.npy", "");
  expect_refused("predict --checkpoint run.h5 --out T/y.npy", "would be lost");
  expect_refused("train --dataset T --fanout 2", "has many");
  expect_refused("train --dataset T --model gine", "edge features");
  expect_refused("train --dataset T --model appnp", "for one graph");
}

TEST_F(OwnFiles, ResumeSampledRunsExactly) {
  const std::string command =
      "train --dataset generated --model sage --fanout 3,-1 --batch-size 64 ";
  ASSERT_EQ(gnn(command + "--epochs 4 --checkpoint whole.h5").status, 0);
  ASSERT_EQ(gnn(command + "--epochs 2 --checkpoint parts.h5").status, 0);
  expect_refused("train --resume --checkpoint parts.h5 --fanout 2,2", "fanout was [3,-1]");
  ASSERT_EQ(gnn("train --resume --epochs 4 --checkpoint parts.h5").status, 0);
  EXPECT_TRUE(bytes_of(scratch / "whole.h5") == bytes_of(scratch / "parts.h5"));
}

TEST_F(OwnFiles, NameTheCauseOfEachError) {
  expect_refused("train --dataset edges.csv", "--nodes FILE --label COLUMN");
  expect_refused("train --dataset generated --batch-size 8", "--fanout");
  expect_refused("train --dataset generated --fanout 3,-2", "-1 means all");
  expect_refused("train --dataset generated --nodes nodes.csv", "its own features");
  expect_refused("info absent.csv", "no such file");
  expect_refused("convert edges.csv g.npz", ".h5");
  const std::string predict =
      "predict --dataset f/graph.npz --out p.npy --model f/GCN.json --weights ";
  expect_refused(predict + "f/GIN.pt", "'convs.0.lin.weight' is missing");
  expect_refused(predict + "f/GIN.pt", "'convs.0.eps' is not in the model");
  expect_refused(predict + "f/whole_model.pt", "'weight' is not in the model");
  expect_refused(predict + "f/checkpoints/two_models.pt", "under 'student.' and under 'teacher.'");
  expect_refused(predict + "f/checkpoints/two_models.pt --weights-prefix pupil",
                 "no name starts with 'pupil.'; they start with 'student', 'teacher'");
  EXPECT_FALSE(std::filesystem::exists(scratch / "p.npy"));
}

TEST_F(OwnFiles, PredictAsPygDoes) {
  for (const std::string name : {"GCN", "GraphSAGE", "GIN", "GAT", "EdgeCNN"}) {
    const auto model = make_model(bytes_of(fixture(name + ".json")));
    model->load_state_dict(read_state_dict(fixture(name + ".pt")));
    save_weights(scratch / "m.h5", *model, bytes_of(fixture(name + ".json")));
    ASSERT_EQ(gnn("convert m.h5 m.safetensors").status, 0);
    for (const std::string& source :
         {fmt::format("--model f/{0}.json --weights f/{0}.pt", name),
          fmt::format("--model f/{}.json --weights m.safetensors", name),
          std::string("--checkpoint m.h5")}) {
      EXPECT_EQ(gnn("predict --dataset f/graph.npz --out p.npy --json " + source).json()["outputs"],
                3);
      EXPECT_TRUE(is_close(read_npy(scratch / "p.npy"), Array(read_npy(fixture(name + ".npy")))))
          << source;
    }
  }
}

TEST_F(OwnFiles, PredictFromPyTorchsCheckpoints) {
  ASSERT_EQ(gnn("convert f/checkpoints/whole_gcn.pt whole.safetensors").status, 0);
  for (const std::string weights :
       {"whole.safetensors", "f/checkpoints/lightning.ckpt", "f/checkpoints/wrapped.pt",
        "f/checkpoints/two_models.pt --weights-prefix teacher",
        "f/checkpoints/with_average.pt --weights-prefix ema"}) {
    const std::string predict = "predict --dataset f/graph.npz --out p.npy --model f/GCN.json";
    ASSERT_EQ(gnn(fmt::format("{} --weights {}", predict, weights)).status, 0) << weights;
    EXPECT_TRUE(is_close(read_npy(scratch / "p.npy"), Array(read_npy(fixture("GCN.npy")))))
        << weights;
  }
}

TEST(Examples, ServeFromSeveralThreads) {
  const std::string weights =
      fmt::format("{} {}", fixture("GAT.json").string(), fixture("GAT.pt").string());
  for (const std::string& arguments : {std::string(), weights}) {
    const Outcome outcome = run("embed_inference " + arguments);
    EXPECT_THAT(outcome.out, HasSubstr("equal the serial results"));
    EXPECT_THAT(outcome.out, HasSubstr("after the warm-up: 0\n"));
  }
}

TEST(Examples, ClassifyMutag) {
  GNN_SKIP_WITHOUT("tu/MUTAG");
  EXPECT_GE(number_after(run("mutag_gin").out, "mean test accuracy"), 0.80);
}

TEST(Examples, RegressEsol) {
  GNN_SKIP_WITHOUT("ogb/ogbg_molesol");
  EXPECT_LE(number_after(run("esol_gine").out, "test RMSE"), 1.15);
  const std::string command =
      "gnn train --json --dataset " + public_data("ogb/ogbg_molesol").string();
  EXPECT_LE(run(command).json()["test_rmse"], 1.15);
}

}  // namespace
}  // namespace gnn::test
