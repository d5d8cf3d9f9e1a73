// Two layers of relational GraphSAGE on a graph of many relations.

#include <fmt/core.h>
#include <gnn/indexing/sampling.h>
#include <gnn/layers/conv/hetero_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/reduce.h>

#include <cmath>
#include <set>

#include "benchmarks/limit.h"
#include "benchmarks/measure.h"
#include "benchmarks/recipe.h"

namespace gnn::bench {
namespace {

constexpr int64_t kNodeTypes = 4, kTypedWidth = 64;

struct TypedGraph {
  Metadata metadata;
  TensorDict x, labels;
  EdgeIndexDict edges;
};

// The relations take the pairs of types in turn, and both ends of an edge are uniform.
TypedGraph typed_graph(const Setting& setting) {
  const int64_t nodes = std::llround(50'000 * setting.scale);
  const int64_t edges = std::llround(2e6 * setting.scale) / setting.relations;
  TypedGraph graph;
  std::vector<std::string>& types = graph.metadata.node_types;
  for (int64_t t = 0; t < kNodeTypes; ++t) {
    const std::string& type = types.emplace_back(fmt::format("n{}", t));
    graph.x[type] = randn({nodes, kTypedWidth}, setting.device).to(setting.dtype());
    graph.labels[type] = randint(kTypedWidth, {nodes / 2}, setting.device);
  }
  for (int64_t r = 0; r < setting.relations; ++r) {
    const EdgeType type = {types[r / kNodeTypes % kNodeTypes], fmt::format("r{}", r),
                           types[r % kNodeTypes]};
    graph.metadata.edge_types.push_back(type);
    graph.edges[type] = EdgeIndex(randint(nodes, {2, edges}, setting.device), nodes);
  }
  return graph;
}

struct RelationalSage : Module {
  explicit RelationalSage(const Metadata& metadata)
      : first(adopt("first", to_hetero(sage, metadata))),
        second(adopt("second", to_hetero(sage, metadata))) {}

  static GraphLayer sage() { return std::make_shared<SAGEConv>(kTypedWidth, kTypedWidth); }

  Tensor loss(const TypedGraph& graph) const {
    TensorDict hidden = first(graph.x, graph.edges);
    for (auto& [type, rows] : hidden) rows = dropout(relu(std::move(rows)), 0.5, training());
    std::vector<Tensor> losses;
    for (const auto& [type, logits] : second(hidden, graph.edges)) {
      const Tensor& labels = graph.labels.at(type);
      losses.push_back(cross_entropy(logits.slice(0, 0, labels.numel()), labels));
    }
    return mean(stack(losses));
  }

  HeteroConv &first, &second;
};

void check_first_type(const HeteroConv& conv, const TypedGraph& graph, const Precision& precision) {
  const std::string& type = graph.metadata.node_types.front();
  std::map<std::string, std::vector<float>> x;
  for (const auto& [name, features] : graph.x) x[name] = features.to_vector();
  std::map<int64_t, std::vector<double>> expected;
  for (const int64_t row : checked_rows(graph.x.at(type).size(0)))
    expected[row].resize(kTypedWidth);
  const auto add_product = [](std::vector<double>& sums, const std::vector<float>& weight,
                              const float* row, double share) {
    for (int64_t i = 0; i < kTypedWidth * kTypedWidth; ++i)
      sums[i / kTypedWidth] += share * weight[i] * row[i % kTypedWidth];
  };
  for (const auto& [relation, layer] : conv.convs()) {
    if (relation.target != type) continue;
    const auto& sage = dynamic_cast<const SAGEConv&>(*layer.module());
    const auto left = sage.lin_l.weight.data().to_vector(),
               bias = sage.lin_l.bias.data().to_vector();
    const auto right = sage.lin_r->weight.data().to_vector();
    const auto sources = graph.edges.at(relation).source().to_vector<int64_t>();
    const auto targets = graph.edges.at(relation).target().to_vector<int64_t>();
    for (auto& [row, sums] : expected) {
      const auto degree = static_cast<double>(std::ranges::count(targets, row));
      for (size_t e = 0; e < targets.size(); ++e) {
        if (targets[e] == row)
          add_product(sums, left, &x[relation.source][sources[e] * kTypedWidth], 1 / degree);
      }
      add_product(sums, right, &x[type][row * kTypedWidth], 1);
      for (int64_t i = 0; i < kTypedWidth; ++i) sums[i] += bias[i];
    }
  }
  check_rows("hetero", conv(graph.x, graph.edges).at(type), precision,
             [&](int64_t row) { return expected.at(row); });
}

// A product for each node and for each relation that reaches it: three times in the second layer,
// of which only the training half counts, and twice in the first, whose input needs no gradient.
TaskWork typed_work(const TypedGraph& graph, DType dtype) {
  int64_t nodes = 0, pairs = 0, edges = 0;
  for (const auto& [type, features] : graph.x) nodes += features.size(0);
  for (const auto& [type, relation] : graph.edges) {
    const auto targets = relation.target().to_vector<int64_t>();
    pairs += std::ssize(std::set(targets.begin(), targets.end()));
    edges += relation.num_edges();
  }
  return {.flops = 7.0 * static_cast<double>((nodes + pairs) * kTypedWidth * kTypedWidth),
          .bytes = static_cast<double>(4 * edges + nodes * kTypedWidth * size_of(dtype))};
}

}  // namespace

Report hetero(const Setting& setting) {
  const TypedGraph graph = typed_graph(setting);
  RelationalSage model(graph.metadata);
  model.to(setting.device);
  Trainer trainer(model, recipe_adam(0.01), {.precision = setting.precision});
  const LossFunction loss_function = [&] { return model.loss(graph); };
  Report report = time_steps(trainer, loss_function, setting,
                             [&] { check_first_type(model.first, graph, setting.precision); });
  report.update(find_limit(setting, typed_work(graph, setting.dtype())));
  return report;
}

}  // namespace gnn::bench
