// Each model was exported on one graph, and runs here on others.

#include "tests/importer/zoo.h"

#include <gnn/gnn.h>

namespace gnn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

GNN_SUITE_ON_ALL_TARGETS(ImportedZoo);

/// An ONNX file holds its constants, and what it folds of the weights, in fp32.
double allowed_error(const std::string& file, DType dtype) {
  return dtype == DType::Float64 && file.ends_with("onnx") ? 1e-6 : 10 * tolerance(dtype);
}

void expect_pytorchs_results(const Zoo& zoo, const std::string& file, Device device, DType dtype) {
  SCOPED_TRACE(file);
  const Zoo::Arrays expected = zoo.arrays(file);
  const auto model = zoo.open(file);
  model->to(device);
  model->to(dtype);
  const double allowed = allowed_error(file, dtype);
  for (const std::string graph : {"", "no_edges."}) {
    std::vector<Tensor> inputs = Zoo::inputs(expected, graph);
    inputs[0] = inputs[0].to(device).to(accumulator_of(dtype)).detach().requires_grad_();
    const std::vector<Tensor> outputs = model->forward_all(inputs);
    Tensor loss = zeros({}, accumulator_of(dtype), device);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& wanted = expected.at(fmt::format("{}output.{}", graph, i));
      EXPECT_EQ(outputs[i].dtype(), wanted.is_floating() ? accumulator_of(dtype) : wanted.dtype());
      EXPECT_TRUE(is_close(outputs[i], Array(wanted), wanted.is_floating() ? allowed : 0))
          << graph << "output " << i;
      if (wanted.is_floating()) loss += sum(sin(outputs[i]));
    }
    loss.backward();
    EXPECT_TRUE(all(isfinite(inputs[0].grad())).item<bool>());
    // In half precision, rounding turns ReLUs on or off, and moves maxima.
    if (!graph.empty() || is_half(dtype)) continue;
    EXPECT_TRUE(is_close(inputs[0].grad(), Array(expected.at("input_grad")), 10 * allowed));
    for (const auto& [name, parameter] : model->named_parameters()) {
      const auto wanted = expected.find("grad." + name);
      if (wanted == expected.end() || file.ends_with("onnx")) continue;
      // Some gradients are 0 but for rounding, such as that of a bias before a softmax.
      const double scale = std::max(1.0, largest_finite(Array(wanted->second)));
      EXPECT_LE(amax(abs(parameter.grad().to(Device::cpu()) - wanted->second)).item<double>(),
                10 * allowed * scale)
          << name;
    }
  }
}

// The exporters take turns, but for the CPU in float64, which runs all files.
TEST_P(ImportedZoo, AgreesWithPyTorch) {
  const Zoo zoo;
  ASSERT_GE(zoo.models().size(), 55U);
  size_t turn = static_cast<size_t>(dtype());
  for (const std::string& model : zoo.models()) {
    const std::vector<std::string> files = zoo.files_of(model);
    const bool takes_all = dtype() == DType::Float64 && !device().is_cuda();
    ++turn;
    for (size_t i = 0; i < files.size(); ++i) {
      if (!takes_all && i != turn % files.size()) continue;
      EXPECT_NO_THROW(expect_pytorchs_results(zoo, files[i], device(), dtype())) << files[i];
    }
  }
}

std::string explained(const Zoo& zoo, const std::string& file) {
  const auto model = zoo.open(file);
  return explain([&] { model->forward_all(Zoo::inputs(zoo.arrays(file))); });
}

int count_of(const std::string& text, const std::string& word) {
  int count = 0;
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST(ImportedFusion, ABlockOfAnEdgeNetworkIsOnePassOverEdgesAndOneOverNodes) {
  const Zoo zoo;
  for (const std::string& file : zoo.files_of("interaction")) {
    const std::string report = explained(zoo, file);
    EXPECT_EQ(count_of(report, "sum and for each edge\n"), 2) << file << '\n' << report;
    EXPECT_EQ(count_of(report, "for each row\n"), 2) << file << '\n' << report;
    EXPECT_EQ(count_of(report, "\n"), 4) << file << '\n' << report;
  }
}

TEST(ImportedFusion, CommonLayersStoreNoMessage) {
  const Zoo zoo;
  for (const char* model : {"GCNConv", "SAGEConv", "SAGEConv_max", "GINEConv", "CGConv",
                            "potential", "written_norm", "GATConv"}) {
    for (const std::string& file : zoo.files_of(model)) {
      const std::string report = explained(zoo, file);
      EXPECT_THAT(report, HasSubstr("fused: ")) << file;
      EXPECT_THAT(report, Not(HasSubstr("gather and scatter"))) << file;
    }
  }
}

TEST(ImportedFusion, FindsASoftmaxOverEdgesAndANormThatIsWrittenOut) {
  const Zoo zoo;
  for (const std::string& file : zoo.files_of("GATv2Conv")) {
    // The older exporter shifts the scores by something else than their maximum.
    if (file.ends_with("traced.onnx")) continue;

    EXPECT_THAT(explained(zoo, file), HasSubstr("softmax over edges")) << file;
  }
  for (const std::string& file : zoo.files_of("written_norm"))
    EXPECT_THAT(explained(zoo, file), HasSubstr("layer_norm(")) << file;
}

TEST(ImportedFusion, ANoFusionGuardGivesTheSameResults) {
  const Zoo zoo;
  const NoFusionGuard no_fusion;
  for (const char* file : {"interaction.pt2", "GATv2Conv.pt2", "written_norm.pt2"}) {
    EXPECT_THAT(explained(zoo, file), Not(HasSubstr("fused: ")));
    expect_pytorchs_results(zoo, file, Device::cpu(), DType::Float64);
  }
}

}  // namespace
}  // namespace gnn::test
