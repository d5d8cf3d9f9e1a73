#include <gnn/gnn.h>

#include <thread>

#include "tests/sparse/entries.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Attention);

template <class Layer, class Body>
void on_layer(Target target, int64_t in, int64_t out, const typename Layer::Options& options,
              const Body& body) {
  Layer layer(in, out, options);
  layer.to(target.device);
  layer.to(target.dtype);
  body(layer);
}

TEST_P(Attention, StoresNothingSizedEdgesByFeatures) {
  constexpr int64_t kNodes = 12, kEdges = 1500, kOut = 128;
  Cases cases;
  const Tensor x = random({kNodes, 4}, cases).requires_grad_();
  const auto peak = [&](const auto& layer, int64_t count) {
    const EdgeIndex edges(Entries(kNodes, kNodes, count, cases).pattern(device()));
    const int64_t before = memory_stats(device()).allocated_bytes;
    reset_peak_memory(device());
    sum(layer(x, edges)).backward();
    return memory_stats(device()).peak_bytes - before;
  };
  const auto expect_small_peak = [&](const auto& layer) {
    const int64_t with_few = peak(layer, 10);
    // One stored value for each edge and feature would take at least twice this.
    EXPECT_LT(peak(layer, kEdges) - with_few, kEdges * 2 * kOut);
  };
  on_layer<GATConv>(GetParam(), 4, kOut, {.heads = 2, .dropout = 0.5}, expect_small_peak);
  on_layer<GATv2Conv>(GetParam(), 4, kOut, {.heads = 2, .dropout = 0.5}, expect_small_peak);
  on_layer<TransformerConv>(GetParam(), 4, kOut, {.heads = 2, .dropout = 0.5}, expect_small_peak);
}

TEST_P(Attention, DropsWeightsInTrainingAndSumsWithThose) {
  Cases cases;
  const EdgeIndex edges(Entries(10, 10, 300, cases).pattern(device()));
  const Tensor x = random({10, 4}, cases);
  on_layer<GATConv>(GetParam(), 4, 3, {.dropout = 0.5}, [&](GATConv& layer) {
    const Attended dropped = layer.forward_with_attention(x, edges);
    layer.eval();
    const Tensor whole = layer.forward_with_attention(x, edges).weights;
    const Tensor kept = dropped.weights > 0;
    EXPECT_NEAR(mean(kept.to(DType::Float32)).item(), 0.5, 0.12);
    EXPECT_TRUE(is_close(dropped.weights, Array(where(kept, 2 * whole, 0))));

    const Array h(layer.lin_src(x)), weights(dropped.weights);
    const Indices source = dropped.edge_index.source().to_vector<int64_t>();
    const Indices target = dropped.edge_index.target().to_vector<int64_t>();
    Array expected({10, 3});
    for (int64_t e = 0; e < weights.size(); ++e) {
      for (int64_t i = 0; i < 3; ++i) expected(target[e], i) += weights[e] * h(source[e], i);
    }
    EXPECT_TRUE(is_close(dropped.out, expected));
  });
}

TEST_P(Attention, TakesSparseFeaturesAsDenseOnes) {
  Cases cases;
  const EdgeIndex edges(Entries(9, 9, 30, cases).pattern(device()));
  const SparseMatrix x(Entries(9, 6, 20, cases).pattern(device()), random({20}, cases));
  const auto expect_same = [&](const auto& layer) {
    EXPECT_TRUE(
        is_close(layer(x, edges), Array(layer(x.to_dense(), edges)), 4 * tolerance(dtype())));
  };
  on_layer<GATConv>(GetParam(), 6, 3, {.heads = 2}, expect_same);
  on_layer<GATv2Conv>(GetParam(), 6, 3, {.heads = 2}, expect_same);
  on_layer<TransformerConv>(GetParam(), 6, 3, {.heads = 2}, expect_same);
  on_layer<SAGEConv>(GetParam(), 6, 8, {}, expect_same);
}

TEST(AttentionOnThreads, GivesTheSerialResults) {
  Cases cases;
  const GATv2Conv layer(8, 4, {.heads = 2});
  const Entries graphs[] = {Entries(40, 40, 300, cases), Entries(25, 25, 700, cases)};
  const Tensor features[] = {randn({40, 8}), randn({25, 8})};
  const auto result = [&](int i) { return layer(features[i], EdgeIndex(graphs[i].pattern({}))); };
  const Tensor serial[] = {result(0), result(1)};
  const auto repeat = [&](int i) {
    for (int call = 0; call < 50; ++call) EXPECT_TRUE(has_same_bits(result(i), serial[i]));
  };
  const std::jthread other(repeat, 0);
  repeat(1);
}

}  // namespace
}  // namespace gnn::test
