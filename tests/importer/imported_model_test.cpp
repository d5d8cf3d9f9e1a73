#include <gnn/gnn.h>

#include <thread>

#include "importer/src/readers/readers.h"
#include "tests/importer/zoo.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Imported);

TEST_P(Imported, AnExportedEnergyGivesForcesThatCanBeTrainedOn) {
  const Zoo zoo;
  const std::vector<Tensor> inputs = Zoo::inputs(zoo.arrays("potential"));
  for (const std::string& file : zoo.files_of("potential")) {
    const auto model = zoo.open(file);
    model->to(DType::Float64);
    model->to(device());
    const auto loss_at = [&](const Tensor& pos) {
      return sum(
          square(grad(model->forward(pos, inputs[1], inputs[2]), pos, {.create_graph = true})));
    };
    const auto leaf = [](const Tensor& values) { return values.detach().requires_grad_(); };
    const Tensor pos = leaf(inputs[0].to(DType::Float64).to(device()));
    const Tensor direction = Cases().array(pos.shape()).to_tensor(DType::Float64, device());
    const double slope = sum(grad(loss_at(pos), pos) * direction).item<double>();
    const Tensor difference =
        loss_at(leaf(pos + 1e-6 * direction)) - loss_at(leaf(pos - 1e-6 * direction));
    EXPECT_NEAR(slope, difference.item<double>() / 2e-6, 1e-6 * std::abs(slope)) << file;
  }
}

TEST_P(Imported, IsFineTunedSavedAndOpenedWithoutItsFile) {
  const Zoo zoo;
  const std::vector<Tensor> inputs = Zoo::inputs(zoo.arrays("GCN"));
  const EdgeIndex edges(inputs[1], inputs[0].size(0));
  for (const std::string& file : zoo.files_of("GCN")) {
    SCOPED_TRACE(file);
    const auto model = zoo.open(file);
    std::filesystem::remove(zoo.scratch / file);
    model->to(device());
    EXPECT_FALSE(model->training());
    for (const auto& [name, parameter] : model->named_parameters())
      EXPECT_EQ(name.find("running"), name.npos);
    Trainer trainer(*model, Adam({.lr = 0.05}));
    const auto loss = [&] { return mean(square(model->forward(inputs[0], edges) - 1)); };
    const double before = loss().item();
    for (int step = 0; step < 12; ++step) trainer.step(loss);
    EXPECT_LT(loss().item(), before / 3);

    model->save(zoo.scratch / "tuned.safetensors");
    EXPECT_TRUE(is_model_file(zoo.scratch / "tuned.safetensors"));
    const auto again = import_model(zoo.scratch / "tuned.safetensors");
    again->to(device());
    EXPECT_TRUE(has_same_bits((*again)(inputs[0], edges), model->forward(inputs[0], edges)));
    EXPECT_EQ(again->parameters().size(), model->parameters().size());
    EXPECT_EQ(to_string(again->inputs()[0]), to_string(model->inputs()[0]));
  }
}

TEST_P(Imported, AnIndexOutOfRangeIsAnErrorAndTheModelGoesOn) {
  const Zoo zoo;
  const Zoo::Arrays arrays = zoo.arrays("GraphConv");
  const std::vector<Tensor> inputs = Zoo::inputs(arrays);
  for (const std::string& file : zoo.files_of("GraphConv")) {
    const auto model = zoo.open(file);
    model->to(device());
    for (const int64_t bad : {11, -12, 1 << 30}) {
      for (const int side : {0, 1}) {
        const Tensor edges = inputs[1].clone();
        edges[side][5].fill_(static_cast<double>(bad));
        EXPECT_REFUSED(model->forward(inputs[0], edges, inputs[2]), std::to_string(bad));
      }
    }
    EXPECT_TRUE(is_close(model->forward(inputs[0], inputs[1].to(DType::Int32), inputs[2]),
                         Array(arrays.at("output.0"))));
  }
}

TEST_P(Imported, HalfPrecisionKeepsCountsAndPositions) {
  const Zoo zoo;
  const auto mean_of_many = [&](DType dtype) {
    const auto model = zoo.open("SAGEConv.pt2");
    model->to(device());
    model->to(dtype);
    return model->forward(ones({2, 4}, dtype), zeros({2, 70'000}, DType::Int64));
  };
  EXPECT_TRUE(is_close(mean_of_many(DType::Float16), Array(mean_of_many(DType::Float64)), 4e-3));

  const Zoo::Arrays arrays = zoo.arrays("potential");
  const std::vector<Tensor> inputs = Zoo::inputs(arrays);
  const auto model = zoo.open("potential.pt2");
  model->to(device());
  const AutocastGuard autocast(DType::BFloat16);
  const Tensor energy = model->forward(inputs[0], inputs[1], inputs[2]);
  EXPECT_TRUE(is_close(energy, Array(arrays.at("output.0")), 0.02));
  EXPECT_TRUE(
      is_close(model->forward(inputs[0] + 1000, inputs[1], inputs[2]), Array(energy), 1e-3));
}

TEST_P(Imported, TheTrackingModelGivesOnnxRuntimesScores) {
  GNN_SKIP_WITHOUT_ONNX();
  GNN_SKIP_WITHOUT("onnx/gnn.onnx");
  const auto model = import_model(public_data("onnx/gnn.onnx"));
  EXPECT_EQ(model->parameters().size(), 36U);
  EXPECT_NEAR(sum(model->get_parameter("input_network.0.weight").data()).item(), -19.715428, 1e-4);
  model->to(device());
  std::string text = bytes_of(public_data("onnx/in_e1000.csv"));
  std::ranges::replace(text, ',', ' ');
  std::istringstream numbers(text);
  const Tensor hits =
      tensor(std::vector<float>(std::istream_iterator<float>(numbers), {}), {314, 3});
  const NoGradGuard no_grad;
  const Tensor chain = stack({arange(313), arange(313) + 1});
  const Tensor scores = model->forward(hits, chain);
  EXPECT_TRUE(is_close(scores.slice(0, 0, 3), Array({3}, {-4.088527, -3.217470, -1.510275}), 1e-4));
  EXPECT_NEAR(sum(scores).item(), -1820.769, 0.05);
  // Its scatter has no reduction, so the last message to a node stays.
  const Tensor with_repeats = cat({chain, stack({arange(312), arange(312) + 2})}, 1);
  EXPECT_NEAR(sum(model->forward(hits, with_repeats)).item(), -3781.346, 0.1);
}

TEST(ImportedFiles, ThreadsShareAModel) {
  const Zoo zoo;
  const Zoo::Arrays arrays = zoo.arrays("GAT");
  const auto model = zoo.open("GAT.pt2");
  const auto serve = [&](const std::string& graph) {
    const NoGradGuard no_grad;
    for (int i = 0; i < 10; ++i) {
      EXPECT_TRUE(is_close(model->forward_all(Zoo::inputs(arrays, graph))[0],
                           Array(arrays.at(graph + "output.0"))));
    }
  };
  const std::jthread one(serve, ""), two(serve, ""), three(serve, "no_edges.");
}

TEST(ImportedFiles, WrongInputsAreNamed) {
  const Zoo zoo;
  EXPECT_REFUSED(zoo.open("odd.fixed.pt2")->forward(ones({5, 2})), "dimension 0 was fixed at 3");
  const auto model = zoo.open("GraphConv.pt2");
  const Tensor x = ones({3, 4}), edges = tensor({{0, 1}, {1, 2}});
  EXPECT_REFUSED(model->forward(x, edges), "takes 3 inputs", "'edge_weight'");
  EXPECT_REFUSED(model->forward(x, edges.to(DType::Float32), ones({2})),
                 "'edge_index' must be int64", "float32");
  EXPECT_REFUSED(model->forward(ones({3, 5}), edges, ones({2})), "'x'",
                 "dimension 1 was fixed at 4");
  EXPECT_REFUSED(model->forward(x, edges, ones({1})), "'edge_index' is 2", "'edge_weight' is 1");
  EXPECT_REFUSED(model->forward_named({{"x", x}, {"edges", edges}}),
                 "lacks the inputs 'edge_index', 'edge_weight'", "'edges'");
  EXPECT_REFUSED(zoo.open("interaction.pt2")->forward(x, edges, ones({2, 3})), "2 outputs");
}

TEST(ImportedFiles, WhatTheExportTookForGrantedIsChecked) {
  const Zoo zoo;
  const auto guarded = zoo.open("odd.guarded.pt2");
  EXPECT_TRUE(has_values(guarded->forward(ones({7, 2}), ones({8}))[0], {2, 2}));
  EXPECT_REFUSED(guarded->forward(ones({7, 2}), ones({7})), "the export holds only where");
  EXPECT_REFUSED(guarded->forward(ones({6, 2}), ones({8})), "% 2");

  const auto counted = zoo.open("odd.counted.pt2");
  const Tensor x = full({3, 2}, 6);
  EXPECT_TRUE(
      has_values(counted->forward_named({{"x", x}, {"count", tensor({3})}})[0].second[0], {2, 2}));
  EXPECT_REFUSED(counted->forward_named({{"x", x}, {"count", tensor({2})}}),
                 "'count' was fixed at 3");
  EXPECT_REFUSED(zoo.open("odd.unseen_write.pt2"), "under no_grad()");
}

TEST(ImportedFiles, AnOutputNeverSharesAnInputsMemory) {
  Tensor x = ones({3, 2});
  const Tensor out = Zoo().open("odd.identity.pt2")->forward(x);
  x.fill_(0);
  EXPECT_EQ(sum(out).item(), 6);
}

TEST(ImportedFiles, TiedWeightsBlocksWithoutGradientsAndNamedOutputs) {
  const Zoo zoo;
  zoo.open("odd.tied.pt2")->save(zoo.scratch / "tied.safetensors");
  for (const auto& model :
       {zoo.open("odd.tied.pt2"), import_model(zoo.scratch / "tied.safetensors")}) {
    EXPECT_EQ(model->parameters().size(), 1U);
    const Tensor x = tensor({{1.0, 1.0}}).requires_grad_();
    const StateDict out = model->forward_named({{"x", x}});
    EXPECT_EQ(out[0].first + ' ' + out[1].first, "twice fixed");
    EXPECT_TRUE(has_values(out[0].second, {17, 37}));
    EXPECT_TRUE(has_values(out[1].second, {11, 21}));
    EXPECT_TRUE(has_values(grad(sum(out[1].second), x), {1, 1}));
  }
}

TEST(ImportedFiles, AFloat64ModelStaysSoAndDropoutFollowsTheMode) {
  const Zoo zoo;
  const Tensor x = full({50, 2}, 1e-10, DType::Float64);
  EXPECT_EQ(zoo.open("odd.float64.pt2")->forward(x)[0][0].item<double>(), 1e-10 + 0.1);
  const auto model = zoo.open("odd.dropout.pt2");
  EXPECT_TRUE(has_same_bits(model->forward(x), x));
  model->train();
  EXPECT_THAT(sum(model->forward(x) == 0).item<int64_t>(),
              ::testing::AllOf(::testing::Gt(25), ::testing::Lt(75)));
}

TEST(ImportedFiles, WhatWeLackIsRefusedAtLoadingByName) {
  const Zoo zoo;
  EXPECT_REFUSED(zoo.open("odd.lacking.pt2"), "aten::digamma, aten::lgamma", "register_op");
  EXPECT_REFUSED(zoo.open("odd.training.pt2"), "num_batches_tracked", "model.eval()");
  EXPECT_REFUSED(import_model(fixture("GCN.pt")), "holds no graph", "torch.export.save");
  EXPECT_REFUSED(import_model(fixture("views.safetensors")), "weights but no ops");
  EXPECT_REFUSED(import_model(fixture("GCN.json")), "is no file of torch.export.save");
  for (const char* other : {"GCN.pt", "views.safetensors", "graph.npz", "GCN.json"})
    EXPECT_FALSE(is_model_file(fixture(other)));

  const detail::Archive pt2(zoo.path("LGConv.pt2"));
  for (const std::string& name : pt2.names()) {
    const detail::InputPtr member = pt2.open(name);
    std::string bytes = member->read(member->bytes_left());
    if (name.ends_with("model.json")) bytes.replace(bytes.find("\"major\": 8"), 10, "\"major\": 9");
    zoo.scratch.write("later/" + name, bytes);
  }
  EXPECT_REFUSED(importer::read_pt2(zoo.scratch / "later"), "version '9'", "reads version 8");

  GNN_SKIP_WITHOUT_ONNX();
  EXPECT_REFUSED(zoo.open("odd.lacking.onnx"), "Cast (to uint8), Det");
  EXPECT_THAT(summarize_model(zoo.path("odd.lacking.onnx")).missing_ops,
              ::testing::Contains("Det"));
  EXPECT_REFUSED(zoo.open("odd.opset_9.onnx"), "opset 9");
  EXPECT_REFUSED(zoo.open("odd.opset_99.onnx"), "opset 99");
}

TEST(ImportedFiles, AUserRegistersAnOp) {
  const Zoo zoo;
  EXPECT_REFUSED(register_op("Relu", [](const OpArguments&) { return Tensors(); }), "built in");
  for (const char* name : {"mylib::scaled", "my.lib::Scaled"}) {
    register_op(name, [](const OpArguments& in) {
      return std::vector{in.tensor(0) * in.number("factor")};
    });
  }
  const Tensor x = tensor({{1.0, 2.0}}).requires_grad_();
  const Tensor out = zoo.open("odd.custom.pt2")->forward(x);
  EXPECT_TRUE(has_values(out, {3, 6}));
  EXPECT_TRUE(has_values(grad(sum(out), x), {3, 3}));
  GNN_SKIP_WITHOUT_ONNX();
  EXPECT_TRUE(has_values(zoo.open("odd.custom.onnx")->forward(x[0]), {3, 6}));
}

TEST(ImportedFiles, ExternalDataStaysInTheModelsFolder) {
  GNN_SKIP_WITHOUT_ONNX();
  const Zoo zoo;
  const auto open = [&](const std::string& name) {
    return import_model(zoo.scratch.write("model/" + name, zoo.bytes(name)));
  };
  const float numbers[] = {9, 1, 2};
  const std::string bytes(reinterpret_cast<const char*>(numbers), sizeof numbers);
  zoo.scratch.write("weights.bin", bytes);
  EXPECT_REFUSED(open("odd.external.onnx"), "'weights.bin'", "must stand beside it");
  EXPECT_REFUSED(open("odd.external_above.onnx"), "outside the model's folder");
  EXPECT_REFUSED(open("odd.external_absolute.onnx"), "outside the model's folder");
  std::filesystem::create_symlink("../weights.bin", zoo.scratch / "model/weights.bin");
  EXPECT_REFUSED(open("odd.external.onnx"), "outside the model's folder");
  std::filesystem::remove(zoo.scratch / "model/weights.bin");
  zoo.scratch.write("model/weights.bin", bytes.substr(0, 11));
  EXPECT_REFUSED(open("odd.external.onnx"), "cut off");
  zoo.scratch.write("model/weights.bin", bytes);
  EXPECT_TRUE(has_values(open("odd.external.onnx")->forward(tensor({10.0, 20.0})), {11, 22}));
}

TEST(ImportedFiles, ADamagedFileRunsOrIsRefused) {
  const Zoo zoo;
  const std::vector<Tensor> inputs = Zoo::inputs(zoo.arrays("in_place"));
  zoo.open("in_place.pt2")->save(zoo.scratch / "saved");
  std::vector<std::string> files = {bytes_of(zoo.scratch / "saved")};
  if (GNN_WITH_ONNX) files.push_back(zoo.bytes("attention.onnx"));
  for (const std::string& bytes : files) {
    EXPECT_GT(zoo.scratch.count_refusals(
                  "damaged", bytes,
                  [&](const std::string& path) { import_model(path)->forward_all(inputs); }),
              50);
  }
}

TEST(ImportedFiles, AModelSavedInFormatVersion1Opens) {
  const Zoo::Arrays arrays = Zoo().arrays("in_place");
  EXPECT_TRUE(is_close(
      import_model(fixture("imported_v1.safetensors"))->forward_all(Zoo::inputs(arrays))[0],
      Array(arrays.at("output.0"))));
}

}  // namespace
}  // namespace gnn::test
