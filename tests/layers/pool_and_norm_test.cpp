#include <gnn/gnn.h>

#include <cmath>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Pools);
GNN_SUITE_ON_ALL_TARGETS(Norms);

TEST_P(Pools, GiveZerosForEmptyGraphs) {
  const Tensor x = floats({1, 1}).unsqueeze(1), batch = indices({1, 1});
  EXPECT_TRUE(has_values(global_add_pool(x, batch, 3), {0, 2, 0}));
  EXPECT_TRUE(has_values(global_mean_pool(x, batch, 3), {0, 1, 0}));
  EXPECT_TRUE(has_values(global_max_pool(-x, batch, 3), {0, -1, 0}));
  EXPECT_REFUSED(global_add_pool(x, indices({0})), "global_add_pool", "batch", "[1]");
}

TEST_P(Pools, KeepTheBestOfEachGraphInOrder) {
  const Tensor x = floats({1, 3, 3, -2, 0.5, 2}).unsqueeze(1);
  const EdgeIndex edges(tensor({{1, 0, 5}, {2, 1, 4}}).to(device()), 6);
  TopKPooling pool(1, {.ratio = 2, .nonlinearity = "identity"});
  pool.weight.assign(ones({1, 1}));
  pool.to(device());
  const Pooled kept = pool(x, edges, Tensor(), indices({0, 0, 0, 1, 1, 1}));
  EXPECT_TRUE(has_values(kept.perm, {1, 2, 5, 4}));
  EXPECT_TRUE(has_values(kept.x, {9, 9, 4, 0.25}));
  EXPECT_TRUE(has_values(kept.edge_index.to_tensor(), {0, 2, 1, 3}));
  EXPECT_REFUSED(TopKPooling(1, {.ratio = 1.5}), "ratio", "1.5");
}

// The squares pass fp16's range, and the spread is small beside the mean.
TEST_P(Norms, ComputeInFp32) {
  const Tensor x = floats({28672, 32768, 28672, 32768}).reshape({4, 1});
  for (const char* name : {"batch_norm", "layer_norm", "graph_norm"}) {
    const FeatureLayerPtr norm = Norm(name).make(1);
    norm->to(device());
    norm->to(dtype());
    const Tensor y = norm->forward(x);
    EXPECT_EQ(y.dtype(), dtype());
    // What is left of 1 by the epsilon, which PyG's LayerNorm adds outside of the root.
    const double one =
        2048 / (name == std::string("layer_norm") ? 2048 + 1e-5 : std::sqrt(2048 * 2048 + 1e-5));
    EXPECT_TRUE(is_close(y, Array({4, 1}, {-one, one, -one, one}))) << name;
  }
}

TEST_P(Norms, KeepTheirAveragesThroughAnOverflowAndRefuseOneRow) {
  BatchNorm norm(1, {.momentum = 0.5});
  norm.to(device());
  norm.to(dtype());
  norm(floats({1, 3}).unsqueeze(1));
  norm(floats({1, INFINITY}).unsqueeze(1));
  EXPECT_EQ(norm.module.running_var->dtype(), wide());
  EXPECT_TRUE(has_values(*norm.module.running_mean, {1}));
  EXPECT_TRUE(has_values(*norm.module.running_var, {1.5}));
  EXPECT_TRUE(has_values(*norm.module.num_batches_tracked, {1}));
  EXPECT_REFUSED(norm(floats({1}).unsqueeze(1)), "BatchNorm", "allow_single_element");
}

TEST_P(Norms, HaveAFiniteGradientOnConstantInput) {
  LayerNorm norm(2, {.eps = 0.01, .mode = LayerNormMode::Graph});
  norm.to(device());
  const Tensor x = floats({1, 1, 1, 1}).reshape({2, 2}).requires_grad_();
  norm(x).backward(floats({1, 0, 0, 0}).reshape({2, 2}));
  EXPECT_TRUE(is_close(x.grad(), Array({2, 2}, {75, -25, -25, -25})));
}

}  // namespace
}  // namespace gnn::test
