#include <gnn/autograd/record.h>
#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include <cmath>
#include <thread>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Gcn);

void place(Module& module, const Target& target) {
  module.to(target.device);
  module.to(target.dtype);
}

// Inputs: x, the weight matrix, the bias, the edge weights.
Array convolved(Entries graph, const Arrays& in, const GCNConvOptions& options) {
  if (options.flow == Flow::TargetToSource) std::swap(graph.row, graph.col);
  Array adjacency = graph.dense(in[3]);
  if (options.add_self_loops.value_or(options.normalize)) {
    for (int64_t i = 0; i < graph.rows; ++i) adjacency(i, i) = options.improved ? 2 : 1;
    for (int64_t e = 0; e < graph.size(); ++e) {
      if (graph.row[e] == graph.col[e]) adjacency(graph.row[e], graph.row[e]) = in[3][e];
    }
  }
  std::vector<double> degree(graph.rows);
  for (int64_t i = 0; i < adjacency.size(); ++i) degree[i / graph.rows] += adjacency[i];
  for (int64_t i = 0; options.normalize && i < adjacency.size(); ++i) {
    const double both = degree[i / graph.rows] * degree[i % graph.rows];
    adjacency[i] = both > 0 ? adjacency[i] / std::sqrt(both) : 0;
  }
  Array out = product(adjacency, product(in[0], transposed(in[1])));
  for (int64_t i = 0; i < out.size(); ++i) out[i] += in[2][i % out.width()];
  return out;
}

// Gives the layer's gradients for its parameters to the tensors that they were copied from.
Tensor forward_with(const GCNConv& conv, const Tensors& in, const EdgeIndex& edges, bool weighted) {
  conv.lin.weight.assign(in[1]);
  conv.bias.assign(in[2]);
  const Tensors own = {in[0], conv.lin.weight, conv.bias, in[3]};
  const Tensor out = conv(in[0], edges, weighted ? in[3] : Tensor());
  std::vector<Gradient> gradients;
  gradients.reserve(own.size());
  for (size_t i = 0; i < (weighted ? 4 : 3); ++i) {
    gradients.emplace_back(in[i], [=](const Tensor& seed) {
      return grad(out, own[i], {.seeds = {seed}, .retain_graph = true});
    });
  }
  return record("conv", out, gradients);
}

TEST_P(Gcn, AgreesWithDenseAlgebraUnderEveryOption) {
  Cases cases;
  const Entries graph(8, 8, 30, cases);
  const EdgeIndex edges(graph.pattern(device()));
  const GCNConvOptions choices[] = {{},
                                    {.improved = true},
                                    {.add_self_loops = false},
                                    {.normalize = false},
                                    {.flow = Flow::TargetToSource}};
  for (const GCNConvOptions& options : choices) {
    for (const bool weighted : {false, true}) {
      for (const int64_t out : {2, 5}) {  // either side of the weight crosses the edges
        GCNConv conv(3, out, options);
        place(conv, GetParam());
        const Tensors inputs = {random({8, 3}, cases), random({out, 3}, cases),
                                random({out}, cases), random({30}, cases, 0.5, 2)};
        const auto reference = [&](Arrays in) {
          if (!weighted) std::ranges::fill(in[3].values, 1);
          return convolved(graph, in, options);
        };
        EXPECT_TRUE(agrees([&](auto& in) { return forward_with(conv, in, edges, weighted); },
                           reference, inputs, {.order = 1, .roundings = 2}))
            << "options " << &options - choices << ", weighted " << weighted << ", out " << out;
      }
    }
  }
}

TEST_P(Gcn, GivesTheKnownSmallResults) {
  const auto result = [](const Tensor& edges, GCNConvOptions options, const Tensor& weight = {}) {
    options.bias = false;
    GCNConv conv(1, 1, options);
    place(conv, GetParam());
    conv.lin.weight.assign(ones({1, 1}));
    return conv(floats({1, 0}).unsqueeze(1), EdgeIndex(edges.to(device()), 2), weight).squeeze(1);
  };
  const Tensor one_edge = tensor({{0}, {1}});
  EXPECT_TRUE(is_close(result(tensor({{0, 0, 1}, {0, 1, 0}}), {}), Array({2}, {0.5, 0.5})));
  EXPECT_TRUE(is_close(result(one_edge, {}), Array({2}, {1, std::sqrt(0.5)})));
  EXPECT_TRUE(is_close(result(one_edge, {.flow = Flow::TargetToSource}), Array({2}, {0.5, 0})));
  EXPECT_TRUE(
      is_close(result(tensor({{0, 1}, {1, 0}}), {.improved = true}), Array({2}, {2. / 3, 1. / 3})));
  EXPECT_REFUSED(result(one_edge, {}, floats({-2})), "node 1", "negative degree -1");
  EXPECT_REFUSED(result(one_edge, {.add_self_loops = true, .normalize = false}), "add_self_loops");
  EXPECT_REFUSED(result(one_edge, {}, floats({1, 1})), "GCNConv", "1 edges", "[2]");
}

TEST_P(Gcn, GivesEachGraphItsOwnResultFromManyThreads) {
  GCNConv conv(1, 1, {.bias = false});
  place(conv, GetParam());
  conv.lin.weight.assign(ones({1, 1}));
  const EdgeIndex graphs[] = {{tensor({{0}, {1}}).to(device()), 2},
                              {tensor({{1}, {0}}).to(device()), 2}};
  const Array expected[] = {Array({2, 1}, {1, std::sqrt(0.5)}), Array({2, 1}, {0.5, 0})};
  std::vector<std::jthread> threads(4);
  for (int t = 0; t < 4; ++t) {
    threads[t] = std::jthread([&, t] {
      const NoGradGuard no_grad;
      for (int call = t; call < t + 6; ++call) {
        EXPECT_TRUE(
            is_close(conv(floats({1, 0}).unsqueeze(1), graphs[call % 2]), expected[call % 2]));
      }
    });
  }
}

TEST_P(Gcn, TakesGraphsWithNoEdgeAndNoNode) {
  for (const int64_t nodes : {4, 0}) {
    for (const int64_t out : {2, 5}) {
      GCNConv conv(3, out, {.add_self_loops = out == 2});
      place(conv, GetParam());
      const EdgeIndex edges(zeros({2, 0}, DType::Int64, device()), nodes);
      const Tensor total = sum(conv(ones({nodes, 3}, dtype(), device()), edges));
      total.backward();
      EXPECT_TRUE(std::isfinite(total.item()));
      EXPECT_TRUE(has_values(conv.bias.grad(), std::vector<double>(out, nodes)));
    }
  }
}

TEST_P(Gcn, GivesSparseAndDenseFeaturesTheSameResult) {
  Cases cases;
  const EdgeIndex edges(Entries(9, 9, 30, cases).pattern(device()));
  const Tensor dense = make(Entries(9, 20, 25, cases).dense(cases.array({25})));
  const Features sparse = SparseMatrix::from_dense(dense);
  GCNConv conv(20, 4);
  Linear lin(20, 4);
  place(conv, GetParam());
  place(lin, GetParam());
  EXPECT_TRUE(is_close(lin(sparse), Array(lin(dense))));
  EXPECT_TRUE(is_close(conv(sparse, edges), Array(conv(dense, edges))));
  EXPECT_TRUE(is_close(grad(sum(conv(sparse, edges)), conv.lin.weight),
                       Array(grad(sum(conv(dense, edges)), conv.lin.weight))));
  const Features dropped = dropout(sparse, 0.5);
  EXPECT_TRUE(dropped.sparse().pattern().is_same(sparse.sparse().pattern()));
  EXPECT_FALSE(has_same_bits(dropped.to_dense(), dense));
  EXPECT_REFUSED(sum(sparse), "dense", "to_dense()");
  EXPECT_REFUSED(conv(dense.t(), edges), "GCNConv", "[9, 20]", "[20, 9]");
}

TEST(Modules, HavePygsParameterNames) {
  struct Net : Module {
    GCNConv& conv = add<GCNConv>("conv1", 3, 2);
    Linear& head = add<Linear>("head", 2, 1);
    Tensor& ids = add_buffer("ids", tensor({2049}));
    Tensor& mean = add_buffer("mean", tensor({0.5}));
    void add_twin() { add<Linear>("head", 1, 1); }
  } net;
  std::vector<std::string> names;
  for (const auto& [name, parameter] : net.named_parameters()) names.push_back(name);
  EXPECT_EQ(names, (std::vector<std::string>{"conv1.bias", "conv1.lin.weight", "head.weight",
                                             "head.bias"}));
  net.to(DType::Float16);
  net.eval();
  EXPECT_FALSE(net.conv.lin.training());
  EXPECT_EQ(net.conv.lin.weight.data().dtype(), DType::Float16);
  EXPECT_EQ(net.mean.dtype(), DType::Float16);
  EXPECT_TRUE(has_same_bits(net.ids, tensor({2049})));
  EXPECT_REFUSED(net.add_twin(), "'head' is taken");
  EXPECT_REFUSED(net.to(DType::Int64), "floating");
}

}  // namespace
}  // namespace gnn::test
