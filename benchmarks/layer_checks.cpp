#include "benchmarks/layer_checks.h"

#include <gnn/indexing/gather.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/explain.h>
#include <gnn/ops/join.h>

#include <cmath>
#include <span>

#include "benchmarks/measure.h"
#include "benchmarks/reference_rows.h"

namespace gnn::bench {
namespace {

EdgeIndex edges_to_checked_rows(const EdgeIndex& edges) {
  const int64_t nodes = edges.num_nodes();
  const Tensor is_checked = index_to_mask(tensor(checked_rows(nodes)).to(edges.device()), nodes);
  const Tensor kept = mask_to_index(is_checked[edges.target()]);
  return {stack({edges.source()[kept], edges.target()[kept]}), nodes};
}

// The checked rows alone, of a graph with no loops, as all the workloads' are.
HostMatrix normalized_adjacency(const EdgeIndex& edges) {
  const int64_t nodes = edges.num_nodes();
  const Tensor all_targets = edges.target().to(Device::cpu());
  std::vector<double> degree(nodes, 1);
  for (const int64_t target : std::span(all_targets.data<int64_t>(), all_targets.numel()))
    ++degree[target];
  const EdgeIndex checked = edges_to_checked_rows(edges);
  std::vector<int64_t> sources = checked.source().to_vector<int64_t>();
  std::vector<int64_t> targets = checked.target().to_vector<int64_t>();
  for (const int64_t node : checked_rows(nodes)) {
    sources.push_back(node);
    targets.push_back(node);
  }
  std::vector<float> weights(sources.size());
  for (size_t e = 0; e < weights.size(); ++e) {
    weights[e] = static_cast<float>(1 / std::sqrt(degree[sources[e]] * degree[targets[e]]));
  }
  return HostMatrix({{tensor(targets), tensor(sources), nodes, nodes}, tensor(weights)});
}

void check_gcn(const GCNConv& conv, const Features& x, const EdgeIndex& edges, const Tensor& out,
               const Precision& precision) {
  const HostMatrix adjacency = normalized_adjacency(edges);
  const Tensor input = on_host(x.to_dense());
  const std::vector<float> weight = conv.lin.weight.data().to_vector();
  const std::vector<float> bias = conv.bias.data().to_vector();
  check_rows("GCNConv", out, precision, [&](int64_t row) {
    const std::vector<double> sums = adjacency.times(row, input);
    std::vector<double> expected(bias.begin(), bias.end());
    for (size_t i = 0; i < weight.size(); ++i) {
      expected[i / sums.size()] += weight[i] * sums[i % sums.size()];
    }
    return expected;
  });
}

}  // namespace

void check_against(const std::string& what, const Tensor& actual, const Tensor& expected,
                   const Precision& precision) {
  check_rows(what, actual, precision, [&](int64_t row) {
    const std::vector<float> values = expected[row].to_vector();
    return std::vector<double>(values.begin(), values.end());
  });
}

void check_layers(const LayerStack& model, const Data& data, const Precision& precision) {
  Features h = data.x;
  for (const GraphLayer& conv : model.convs) {
    const Tensor out = conv(h, data.edge_index);
    if (const auto* gcn = dynamic_cast<const GCNConv*>(conv.module().get())) {
      check_gcn(*gcn, h, data.edge_index, out, precision);
    } else {
      const NoFusionGuard no_fusion;
      check_against("a layer", out, conv(h, edges_to_checked_rows(data.edge_index)), precision);
    }
    h = model.activation(out);
  }
}

}  // namespace gnn::bench
