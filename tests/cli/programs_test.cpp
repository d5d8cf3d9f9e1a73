#include <gnn/core/runtime.h>

#include "tests/cli/run_program.h"
#include "tests/support/devices.h"
#include "tests/support/planetoid.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;

TEST(CommandLine, HasHelpAndAVersion) {
  EXPECT_EQ(run("gnn --version").out, fmt::format("gnn {}\n", version()));
  EXPECT_THAT(run("gnn --help").out, HasSubstr("train"));
  EXPECT_THAT(run("gnn train --help").out, HasSubstr("--amp-level"));
}

TEST(CommandLine, TrainsWithNoDataAndRepeatsItself) {
  const std::string command =
      "gnn train --dataset Generated --model GCN --device CPU --epochs 60 --json";
  const Outcome outcome = run(command + " --precision BF16 --runs 2");
  const nlohmann::json result = outcome.json();
  EXPECT_GT(result["test_accuracy"], 0.7);
  EXPECT_GT(result["step_ms"], 0);
  EXPECT_GT(result["peak_mb"], 0);
  EXPECT_EQ(result["device"], "cpu");
  EXPECT_EQ(result["precision"], "bf16 O2");
  EXPECT_THAT(outcome.err, HasSubstr("120/120"));
  const auto loss = [&](const char* flags) { return run(command + flags).json()["final_loss"]; };
  const nlohmann::json first = loss(" --seed 4");
  EXPECT_EQ(loss(" --seed 4"), first);
  for (const char* flags : {" --seed 5", " --seed 4 --hidden 8", " --seed 4 --lr 0.02",
                            " --seed 4 --amp-level o1 --threads 1"}) {
    EXPECT_NE(loss(flags), first) << flags;
  }
}

TEST(CommandLine, ProfilesWithoutChangingTheResult) {
  const std::string command = "gnn train --dataset generated --epochs 5 --json";
  const Outcome profiled = run(command + " --profile");
  EXPECT_THAT(profiled.err, HasSubstr("fused: source * edge, sum"));
  EXPECT_EQ(profiled.json()["final_loss"], run(command).json()["final_loss"]);
}

TEST(Benchmarks, PassTheirChecksOnEveryFormOfGraph) {
  for (const char* form : {"power-law", "star", "chain"}) {
    const auto report = run(fmt::format("gnn-bench arxiv-gcn --scale 0.01 --form {} --json", form));
    EXPECT_GT(report.json()["limit_ms"], 0) << form;
  }
}

TEST(Benchmarks, TakeTheLimitsWorkFromTheTask) {
  // Three products for each weight, but two in the first layer, on 1,693 nodes.
  const auto gcn = run("gnn-bench arxiv-gcn --scale 0.01 --json").json();
  EXPECT_NEAR(gcn["work"]["gflop"], 2e-9 * 1693 * (2 * 128 * 256 + 3 * 256 * (256 + 40)), 1e-9);
  const auto sage = run("gnn-bench sampled-sage --graphs arxiv --scale 0.005 --json").json();
  EXPECT_GT(sage["batch_edges"], sage["batch_nodes"]);
  EXPECT_GT(sage["limit_ms"], 0);
}

TEST(CommandLine, ReadsNumbersAsDecimal) {
  const auto loss = [](const char* numbers) {
    return run(fmt::format("gnn train --dataset generated --json {}", numbers))
        .json()["final_loss"];
  };
  EXPECT_EQ(loss("--epochs 08 --seed 010 --lr 0.01"), loss("--epochs 8 --seed 10"));
}

TEST(CommandLine, TrainsEveryModel) {
  for (const char* model : {"sage", "gat", "GATv2", "gin", "appnp", "gcn2"}) {
    const std::string command = "gnn train --dataset generated --epochs 60 --precision bf16 --json";
    EXPECT_GT(run(fmt::format("{} --model {}", command, model)).json()["test_accuracy"], 0.6)
        << model;
  }
}

TEST(CommandLine, NamesTheCauseOfEachError) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "train or info"},
      {"fly", "fly"},
      {"train", "--dataset"},
      {"info kora", "cora"},
      {"train --dataset generated --model gnat", "gcn"},
      {"train --dataset generated --amp-level 01", "O1"},
      {"train --dataset generated --precision fp8", "bf16"},
      {"train --dataset generated --device cuda:99", "cuda"},
      {"train --dataset generated --epochs 0", "--epochs"},
      {"train --dataset generated --threads 0", "threads"},
      {"train --dataset generated --lr ''", "--lr"},
      {"train --dataset generated --lr nan", "learning rate"},
      {"train --dataset generated --lr 1e30", "lower the learning rate"}};
  for (const auto& [arguments, cause] : mistakes) {
    const Outcome outcome = run(fmt::format("gnn {}", arguments));
    EXPECT_TRUE(outcome.status == 1 || outcome.status == 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << arguments;
    EXPECT_EQ(outcome.out, "");
  }
  const Outcome missing = run("gnn info cora", "GNN_DATA_DIR=/dev/null XDG_CACHE_HOME=/dev/null");
  EXPECT_EQ(missing.status, 3);
  EXPECT_THAT(missing.err, HasSubstr("ind.cora"));
}

TEST(CommandLine, DescribesCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_THAT(run("gnn info Cora --json").out,
              ::testing::StartsWith(R"({"nodes":2708,"edges":10556,"features":1433,"classes":7,)"
                                    R"("train_nodes":140,"val_nodes":500,"test_nodes":1000,)"));
}

TEST(Examples, ReachTheirAccuracy) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_GT(number_after(run("cora_gcn").out, "test accuracy"), 0.79);
  const std::string levels = run("citeseer_amp").out;
  EXPECT_GT(number_after(levels.substr(0, levels.find("O3")), "test accuracy"), 0.66);
}

TEST(Examples, LearnEdgeWeightsAndForces) {
  const std::string weights = run("learned_edge_weights").out;
  EXPECT_GT(number_after(weights, "within a class"),
            1.5 * number_after(weights, "between classes"));
  const std::string errors = run("energy_forces").out;
  EXPECT_LT(number_after(errors, "force error"),
            number_after(errors.substr(0, errors.find('\n')), "force error") / 100);
}

TEST(SlowExamples, LearnASheetOfSprings) {
  const Scratch scratch;
  const std::string path = scratch / "sheet.svg";
  EXPECT_LT(number_after(run("mesh_simulation " + path + " 1000").out, "rollout error"), 0.3);
  EXPECT_THAT(bytes_of(path), ::testing::EndsWith("'/>\n</svg>\n"));
}

TEST(Examples, ServeACheckpointAsPredictDoes) {
  const Scratch scratch;
  const auto write_nodes = [&](const char* name, int step) {
    return scratch.write(name, table_text("id,age,plan,label", 30, [&](int i) {
                           return fmt::format("n{},{},{},{}", i, i * step % 50,
                                              i % 3 > 0 ? "basic" : "pro", i % 2);
                         }));
  };
  const std::string edges = scratch.write("edges.csv", loops(30)),
                    nodes = write_nodes("new.csv", 3);
  const std::string saved = scratch / "run.h5";
  run(fmt::format("gnn train --dataset {} --nodes {} --epochs 3 --json --checkpoint {}", edges,
                  write_nodes("old.csv", 7), saved))
      .json();
  run(fmt::format("gnn predict --checkpoint {} --dataset {} --nodes {} --json --out {}", saved,
                  edges, nodes, scratch / "cli.npy"))
      .json();
  EXPECT_EQ(
      run(fmt::format("serve_checkpoint {} {} {} {}", saved, edges, nodes, scratch / "served.npy"))
          .out,
      "30 rows of 2 outputs\n");
  EXPECT_EQ(bytes_of(scratch / "served.npy"), bytes_of(scratch / "cli.npy"));
}

TEST(Examples, PredictLinks) {
  EXPECT_GT(number_after(run("link_prediction").out, "test ROC-AUC"), 0.9);
}

TEST(Examples, FuseALayerOfTheirOwn) {
  const std::string out = run("custom_layer 300").out;
  EXPECT_THAT(out, HasSubstr("fused: relu(source + edge), sum"));
  EXPECT_LT(number_after(out, "Largest difference:"), 1e-4);
}

GNN_SUITE_ON_ALL_TARGETS(SlowRecipes);

std::string flags_for(const Target& target) {
  return fmt::format("--device {} --precision {} --json", to_string(target.device),
                     precision_name(target.dtype));
}

TEST_P(SlowRecipes, ReachTheAccuracyFloors) {
  GNN_SKIP_WITHOUT_PLANETOID();
  for (const auto& [dataset, floor] : {std::pair("cora", 0.809), std::pair("citeseer", 0.700)}) {
    const Outcome outcome =
        run(fmt::format("gnn train --dataset {} --runs 10 {}", dataset, flags_for(GetParam())));
    EXPECT_GE(outcome.json()["test_accuracy"], floor) << dataset;
  }
}

// Three seeds keep it short. docs/performance.md has ten.
TEST_P(SlowRecipes, ReachTheFloorsOfGat) {
  GNN_SKIP_WITHOUT_PLANETOID();
  for (const auto& [dataset, floor] : {std::pair("cora", 0.810), std::pair("citeseer", 0.700)}) {
    const Outcome outcome = run(fmt::format("gnn train --dataset {} --model gat --runs 3 {}",
                                            dataset, flags_for(GetParam())));
    EXPECT_GE(outcome.json()["test_accuracy"], floor) << dataset;
  }
}

TEST_P(SlowRecipes, ReachTheFloorOfSampledSage) {
  GNN_SKIP_WITHOUT_PLANETOID();
  const std::string command =
      "gnn train --dataset cora --model sage --fanout 10,10 --batch-size 32 --epochs 30 ";
  EXPECT_GE(run(command + flags_for(GetParam())).json()["test_accuracy"], 0.77);
}

TEST(Benchmarks, PassTheChecksOfSampling) {
  EXPECT_GT(run("gnn-bench sampling --graphs arxiv --json").json()["batch_edges"], 1024);
}

TEST_P(SlowRecipes, PassTheChecksOfTheLatencyBenchmark) {
  EXPECT_GT(run("gnn-bench latency " + flags_for(GetParam())).json()["ms"], 0);
}

TEST_P(SlowRecipes, PassTheChecksOfTheEdgeNetworks) {
  for (const char* name : {"mesh", "tracking-train"}) {
    const std::string command = fmt::format("gnn-bench {} --scale 0.02 ", name);
    EXPECT_GT(run(command + flags_for(GetParam())).json()["ms"], 0);
  }
}

TEST_P(SlowRecipes, PassTheChecksOfTheEmbeddingBenchmark) {
  EXPECT_GT(run("gnn-bench embedding --rows 20000 " + flags_for(GetParam())).json()["ratio"], 0);
}

TEST_P(SlowRecipes, AreBenchmarked) {
  GNN_SKIP_WITHOUT_PLANETOID();
  for (const char* name : {"cora-gcn", "cora-gat"}) {
    const nlohmann::json report =
        run(fmt::format("gnn-bench {} {}", name, flags_for(GetParam()))).json();
    EXPECT_GT(report["ms"], 0);
    EXPECT_GT(report["peak_mb"], 0);
    EXPECT_EQ(report["captured"], device().is_cuda());
  }
}

}  // namespace
}  // namespace gnn::test
