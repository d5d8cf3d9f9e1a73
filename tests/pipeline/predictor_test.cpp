#include <gmock/gmock.h>
#include <gnn/gnn.h>

#include <future>
#include <nlohmann/json.hpp>

#include "tests/support/devices.h"
#include "tests/support/paths.h"
#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::HasSubstr;

/// Forty customers in a ring, whose label follows from their age.
class ServedRun : public TargetTest {
 protected:
  ServedRun() {
    scratch.write("edges.csv", table_text("source,target", 40, [](int i) {
                    return fmt::format("n{},n{}", i, (i + 1) % 40);
                  }));
    scratch.write("nodes.csv", table_text("id,age,label", 40, [](int i) {
                    return fmt::format("n{},{},{}", i, age_of(i), age_of(i) > 50 ? "old" : "young");
                  }));
  }

  static int age_of(int node) { return 20 + node * 37 % 60; }

  static ComputeOptions compute() { return {to_string(device()), precision_name(dtype())}; }

  Settings with_tables(Settings settings) const {
    settings.values.insert({{"data", scratch / "edges.csv"},
                            {"data.nodes", scratch / "nodes.csv"},
                            {"model.hidden", 8},
                            {"epochs", 3}});
    settings.set(compute());
    return settings;
  }

  TrainingResult train(const Settings& settings) const {
    return run_training(with_tables(settings), {.checkpoint = checkpoint(), .on_note = nullptr});
  }

  std::string checkpoint() const { return scratch / "run.h5"; }
  static PredictorOptions options() { return {.compute = compute(), .on_note = nullptr}; }

  /// The tables' raw values, as a host program would hold them.
  static Data in_memory() {
    std::vector<float> ages(40);
    for (int i = 0; i < 40; ++i) ages[i] = static_cast<float>(age_of(i));
    const Tensor next = cat({arange(39) + 1, arange(1)});
    return Data{tensor(ages).unsqueeze(1), EdgeIndex(stack({arange(40), next}), 40)}.to(device());
  }

  Scratch scratch;
};

INSTANTIATE_TEST_SUITE_P(, ServedRun, ::testing::ValuesIn(targets(true)), target_name);

TEST_P(ServedRun, PredictsTheSameFromFilesAndFromMemory) {
  for (const bool undirected : {false, true}) {
    const TrainingResult result = train({{"data.undirected", undirected}});
    EXPECT_EQ(evaluate_checkpoint(checkpoint(), {}, options()).scores.at("test_accuracy"),
              result.scores.at("test_accuracy"));
    const Predictor predictor(checkpoint(), options());
    const Predictions of_files = predictor.predict(scratch / "edges.csv", scratch / "nodes.csv");
    EXPECT_EQ(of_files.ids.at(39), "n39");
    EXPECT_THAT(of_files.class_names, ::testing::UnorderedElementsAre("old", "young"));
    EXPECT_TRUE(has_same_bits(predictor.predict(predictor.read()).out, of_files.out));
    EXPECT_TRUE(has_same_bits(predictor.predict(in_memory()).out, of_files.out));
  }
}

TEST_P(ServedRun, AppliesTheSavedWeightsToScaledFeatures) {
  train({{"model", "sage"}});
  const Predictor predictor(checkpoint(), options());
  const auto spec = nlohmann::json::parse(checkpoint_config(checkpoint()))["model_spec"];
  const auto scaling =
      FeatureEncoder::from_json(spec["encoder"].dump()).nodes.columns.at(0).scalings.at(0);
  Array h({40, 1});
  for (int i = 0; i < 40; ++i) h[i] = (age_of(i) - scaling.center) / scaling.scale;
  for (const std::string layer : {"conv1", "conv2"}) {
    const auto weight = [&](const char* name) {
      return Array(predictor.module().get_parameter(layer + name).data());
    };
    const Array sent = product(h, transposed(weight(".lin_l.weight"))),
                bias = weight(".lin_l.bias");
    h = product(h, transposed(weight(".lin_r.weight")));
    for (int64_t i = 0; i < h.size(); ++i) {
      h[i] += sent[(i + h.size() - h.width()) % h.size()] + bias[i % h.width()];
      if (layer == "conv1") h[i] = std::max(0.0, h[i]);
    }
  }
  EXPECT_TRUE(is_close(predictor.predict(in_memory()).out, h, 2 * tolerance(dtype())));
}

TEST_P(ServedRun, RefusesARequestWhosePartsDisagree) {
  train({});
  const Predictor predictor(checkpoint(), options());
  GraphDataset request = {.node_columns = {{{"age"}, {34, 51, NAN}}}};
  EXPECT_REFUSED(predictor.predict(request), "no edge_index");
  request.data.edge_index = EdgeIndex(tensor<int64_t>({{0, 1}, {1, 2}}), 3);
  EXPECT_EQ(predictor.predict(request).out.shape(), Shape({3, 2}));

  const auto with = [&](const Column& column) {
    GraphDataset changed = request;
    changed.node_columns = {column};
    return predictor.predict(changed);
  };
  const ColumnType plan = {"plan", ColumnRole::Feature, ColumnKind::Category};
  EXPECT_REFUSED(with({{"age"}, {34, 51}}), "'age'", "each of 3 rows", "has 2 numbers");
  EXPECT_REFUSED(with({{"age"}, {34, 51, INFINITY}}), "'age'", "finite");
  EXPECT_REFUSED(with({plan, {}, {0, 2, -1}, {"basic", "pro"}}), "'plan'", "its 2 texts");
  request.node_ids = {"ann", "bob"};
  EXPECT_REFUSED(predictor.predict(request), "node_ids has 2 names, and needs 3");
}

TEST_P(ServedRun, RefusesADataThatLacksTheIdsOrCategories) {
  train({{"data.features", std::vector<std::string>()}});
  EXPECT_REFUSED(Predictor(checkpoint(), options()).predict(in_memory()), "'n0'", "node_ids");

  scratch.write("nodes.csv", table_text("id,plan,label", 40, [](int i) {
                  return fmt::format("n{},{},{}", i, i % 3 == 0 ? "pro" : "basic", i % 2);
                }));
  train({});
  const Predictor predictor(checkpoint(), options());
  EXPECT_REFUSED(predictor.predict(in_memory()), "'plan'", "node_columns");
  EXPECT_REFUSED(predictor.predict(scratch / "edges.csv"), "node table", "--nodes");
  GraphDataset request = {.data = {in_memory()}};
  request.node_columns = {{{.name = "plan", .width = 8}, std::vector<double>(320, 1)}};
  EXPECT_REFUSED(predictor.predict(request), "'plan'", "8 numbers in a cell");
  request.data.x = zeros({40}).to(device());
  EXPECT_REFUSED(predictor.predict(request), "[nodes, features]");
}

TEST_P(ServedRun, SaysWhenEdgesLackTheReversesThatTrainingHad) {
  for (const bool is_declared : {false, true}) {
    scratch.write("edges.csv", table_text("source,target,type", 40, [&](int i) {
                    return fmt::format("n{},n{},{}directed", i, (i + 1) % 40,
                                       is_declared ? "un" : "");
                  }));
    train({});
    std::string notes;
    const Predictor predictor(
        checkpoint(),
        {.compute = compute(), .on_note = [&](const std::string& note) { notes += note; }});
    const Predictions of_files = predictor.predict(predictor.read());
    Data graph = in_memory();
    if (is_declared) graph.edge_index = to_undirected(graph.edge_index).edge_index;
    EXPECT_TRUE(is_close(predictor.predict(graph).out, Array(of_files.out), tolerance(dtype())));
    EXPECT_THAT(notes, ::testing::Not(HasSubstr("one way")));
    predictor.predict(in_memory());
    EXPECT_EQ(notes.find("one way") != notes.npos, is_declared);
  }
}

TEST_P(ServedRun, FindsTheGraphsOfABatchThatWasPutTogetherByHand) {
  std::vector<Data> graphs;
  graphs.reserve(20);
  for (int i = 0; i < 20; ++i) {
    graphs.push_back({.x = randn({2 + i % 3, 2}),
                      .edge_index = EdgeIndex(tensor<int64_t>({{0, 1}, {1, 0}}), 2 + i % 3),
                      .y = tensor<int64_t>({i % 2})});
  }
  const Batch whole = Batch::from_data_list(graphs);
  write_graph_file(scratch / "graphs.h5", {whole});
  Settings settings = {{"data", scratch / "graphs.h5"}, {"epochs", 2}};
  settings.set(compute());
  run_training(settings, {.checkpoint = checkpoint(), .on_note = nullptr});
  const Predictor predictor(checkpoint(), options());
  const Tensor expected = predictor.predict(whole).out;
  ASSERT_EQ(expected.shape(), Shape({20, 2}));

  const Data joined{whole.x, whole.edge_index};
  EXPECT_TRUE(has_same_bits(predictor.predict(Batch{joined, whole.batch}).out, expected));
  EXPECT_TRUE(has_same_bits(predictor.predict(Batch{joined, {}, whole.ptr}).out, expected));
  EXPECT_REFUSED(predictor.predict(Batch{joined, 19 - whole.batch}), "sorted");
  EXPECT_REFUSED(predictor.predict(Batch{joined, whole.batch * 0, whole.ptr}), "different graphs");
  EXPECT_REFUSED(predictor.predict(Batch{joined, arange(whole.num_nodes())}), "joins two graphs");
}

TEST_P(ServedRun, ServesManyThreadsAtOnce) {
  const std::vector<std::string> no_features;
  const std::vector<int64_t> hops = {2, 2};
  for (const Settings& settings :
       {Settings{},
        {{"model", "gcn"}, {"data.features", no_features}},
        {{"model", "sage"}, {"data.features", no_features}, {"fanout", hops}}}) {
    train(settings);
    const Predictor predictor(checkpoint(), options());
    const GraphDataset dataset = predictor.read();
    std::vector<std::future<Tensor>> calls(4);
    for (auto& call : calls) {
      call = std::async(std::launch::async, [&] {
        predictor.predict(predictor.read());
        return predictor.predict(dataset).out;
      });
    }
    const Tensor alone = Predictor(checkpoint(), options()).predict(dataset).out;
    for (auto& call : calls) EXPECT_TRUE(has_same_bits(call.get(), alone));
  }
}

TEST_P(ServedRun, StopsWhenAskedAndResumes) {
  const TrainingResult whole = train({});
  std::filesystem::remove(checkpoint());
  int64_t done = 0;
  TrainingOptions stopping = {
      .checkpoint = checkpoint(),
      .resume = true,
      .on_note = nullptr,
      .on_progress = [&](const TrainingProgress& progress) { done = progress.done; },
      .should_stop = [&] { return done == 2; }};
  const TrainingResult stopped = run_training(with_tables({}), stopping);
  EXPECT_FALSE(stopped.is_finished);
  EXPECT_THAT(stopped.summary, HasSubstr("stopped after epoch 2"));
  stopping.should_stop = {};
  EXPECT_EQ(run_training(with_tables({}), stopping).scores, whole.scores);
  EXPECT_EQ(done, 3);
}

/// A Linear over the sum of a node and its neighbours, which counts its training passes.
struct SummedNeighbors : NodeModel {
  explicit SummedNeighbors(const ModelShape& shape)
      : conv(add<GINConv>("conv",
                          std::make_shared<Linear>(shape.in_channels, shape.out_channels))) {}

  Tensor forward(const Data& data) const override {
    if (training()) ++training_passes;
    return conv(data.x, data.edge_index);
  }

  static inline int training_passes = 0;
  GINConv& conv;
};

void register_summed_neighbors() {
  if (std::ranges::count(model_names(), "summed_neighbors") > 0) return;
  register_model("summed_neighbors", {.build = [](const Architecture&, const ModelShape& shape) {
                   return std::make_unique<SummedNeighbors>(shape);
                 }});
}

TEST_P(ServedRun, TakesARegisteredModel) {
  register_summed_neighbors();
  SummedNeighbors::training_passes = 0;
  train({{"model", "Summed_Neighbors"}, {"epochs", 5}});
  EXPECT_EQ(SummedNeighbors::training_passes, 5);
  EXPECT_EQ(Predictor(checkpoint(), options()).predict(in_memory()).out.shape(), Shape({40, 2}));

  write_safetensors(
      scratch / "w.safetensors",
      {{"conv.eps", zeros({1})}, {"conv.nn.weight", ones({1, 1})}, {"conv.nn.bias", ones({1})}});
  const std::string json = scratch.write(
      "model.json", R"({"model": "summed_neighbors", "in_channels": 1, "out_channels": 1})");
  Array expected({40, 1});
  for (int i = 0; i < 40; ++i) expected[i] = age_of(i) + age_of((i + 39) % 40) + 1;
  const Predictor plain = Predictor::from_weights(json, scratch / "w.safetensors", options());
  EXPECT_TRUE(is_close(plain.predict(in_memory()).out, expected, tolerance(dtype())));
  EXPECT_REFUSED(plain.read(with_tables({{"data.task", "classification"}})), "--task multilabel");
}

TEST_P(ServedRun, RefusesAModelWhoseOutputsAreNotTheClasses) {
  if (std::ranges::count(model_names(), "too_wide") == 0) {
    register_model("too_wide", {.build = [](const Architecture&, const ModelShape& shape) {
                     return std::make_unique<SummedNeighbors>(ModelShape{shape.in_channels, 5});
                   }});
  }
  EXPECT_REFUSED(train({{"model", "too_wide"}}), "too_wide", "[40, 5]", "[40, 2]");
}

TEST(ModelRegistry, RefusesNamesThatCannotBeToldApart) {
  register_summed_neighbors();
  const ModelRecipe& recipe = model_recipe("SummedNeighbors");
  for (const char* name : {"gcn", "edgesage", "graph_sage", "summed_neighbors"})
    EXPECT_REFUSED(register_model(name, recipe), "already");
  EXPECT_REFUSED(register_model("My Model", recipe), "lower-case");
  EXPECT_REFUSED(register_model("empty", {}), "build");
  EXPECT_REFUSED(model_recipe("gcm"), "did you mean 'gcn'");
}

TEST(RunSettings, AreCheckedAsAConfigFileIs) {
  EXPECT_REFUSED(run_training({{"data", "generated"}, {"optimizer.lrr", 0.1}}), "the settings",
                 "lrr");
  EXPECT_REFUSED(run_training({{"data", "generated"}, {"epochs", "ten"}}), "epochs");
  EXPECT_REFUSED(run_training({{"data", "generated"}, {"data.name", "cora"}}), "twice");
  EXPECT_REFUSED(run_training({{"data", "generated"}}, {.resume = true}), "need a checkpoint");
}

TEST(PygPredictor, EqualsPygAndLeavesTheThreadCount) {
  const std::string stem = source_file("tests/files/GraphSAGE");
  const Threads two(2);
  const Predictor predictor = Predictor::from_weights(
      stem + ".json", stem + ".pt", {.compute = {.threads = 1}, .on_note = nullptr});
  const Tensor out = predictor.predict(source_file("tests/files/graph.npz")).out;
  EXPECT_TRUE(is_close(out, Array(read_npy(stem + ".npy")), 1e-4));
  EXPECT_EQ(num_threads(), 2);
  EXPECT_REFUSED(predictor.predict(Data{zeros({3, 2}), EdgeIndex(zeros({2, 1}, DType::Int64), 2)}),
                 "Predictor");
}

}  // namespace
}  // namespace gnn::test
