#include "tests/layers/layer_cases.h"
#include "tests/ranks/cut_graph.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RanksEveryLayer);

/// Inputs with a row for each node or edge become parts. The others stay whole.
LayerInputs inputs_in_parts(LayerInputs inputs) {
  const GraphPart part = own_part(inputs.edges(), owners_of(Cut::Scattered));
  const PartitionedGraph graph(part);
  const Device device = inputs["x"].device();
  inputs.graph = graph.edge_index().to(device);
  for (const char* name : {"x", "x_0", "batch"})
    inputs.tensors[name] = graph.node_part(inputs[name][part.nodes.to(device)]);
  for (const char* name : {"weight", "attr", "attr4", "type"})
    inputs.tensors[name] = graph.edge_part(inputs[name][part.edge_ids.to(device)]);
  return inputs;
}

TEST_P(RanksEveryLayer, GivesTheWholeGraphsResultsOrThrows) {
  if (device().is_cuda()) GTEST_SKIP() << "which ops take parts does not depend on the device";
  const Target target{device(), DType::Float64};
  const LayerInputs whole = LayerInputs::random(30, 70, target), parts = inputs_in_parts(whole);
  const CaseMap in_one_process = layer_cases(target);
  std::set<std::string> served;
  for (const auto& [name, layer] : layer_cases(target)) {
    std::map<std::string, Tensor> actual;
    try {
      manual_seed(2);
      actual = layer.results(parts);
    } catch (const Error& error) {
      const std::string cause = error.what();
      EXPECT_NE(cause.find("part"), std::string::npos) << name << ": " << cause;
      continue;
    }
    served.insert(name);
    manual_seed(2);
    const auto expected = alone([&, &key = name] { return in_one_process.at(key).results(whole); });
    for (const auto& [result, values] : expected) {
      ASSERT_TRUE(actual.contains(result)) << name << ", " << result;
      const Tensor error = abs((gather_whole(actual.at(result)) - values).to(DType::Float64));
      EXPECT_TRUE(all(error < 1e-9).item<bool>()) << name << ", " << result;
    }
  }
  for (const char* name : {"appnp",
                           "cheb",
                           "dir_sage",
                           "edge",
                           "gat_backward",
                           "gated",
                           "gatv2_edges",
                           "gcn2",
                           "gcn_improved",
                           "gen",
                           "gine",
                           "graph_norm_batch",
                           "interaction_edges",
                           "mean_pool",
                           "nn",
                           "pna",
                           "sage_median",
                           "sage_modules",
                           "sg",
                           "tag",
                           "transformer_edges"}) {
    EXPECT_TRUE(served.contains(name)) << name;
  }
}

}  // namespace
}  // namespace gnn::test
