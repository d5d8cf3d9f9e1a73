// What people who come from PyTorch write without thinking either works or is refused.

#include <gnn/gnn.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Habits);

static_assert(!std::is_assignable_v<Tensor, Tensor>, "x[0] = y would change nothing");

TEST_P(Habits, UseAParameterAsFeatures) {
  const Parameter table(floats({1, 2}).unsqueeze(1));
  GCNConv conv(1, 1, {.normalize = false});
  conv.lin.weight.assign(full({1, 1}, 3));
  conv.to(device());
  conv.to(dtype());
  const Tensor out = conv(table, EdgeIndex(tensor({{1}, {0}}).to(device()), 2));
  const Tensor loss = sum(out) + sum(dropout(table, 0) + table[indices({0, 0})]);
  EXPECT_TRUE(has_values(grad(loss, conv.parameters(), {.retain_graph = true})[1], {2}));
  EXPECT_TRUE(has_values(grad(loss, {table, out})[0], {3, 4}));
  EXPECT_TRUE(has_values(Features(table)[indices({1})], {2}));
}

TEST_P(Habits, CountWithMasks) {
  const Tensor a = floats({1, 0}) > 0, b = floats({1, 1}) > 0;
  EXPECT_TRUE(has_values(a + b, {2, 1}));
  EXPECT_TRUE(has_values(a - b, {0, -1}));
}

TEST_P(Habits, CastAModelThatHoldsALargeSparseValue) {
  struct Holder : Module {
    SparseMatrix& a =
        add_buffer("a", SparseMatrix({tensor({0}), tensor({0}), 1, 1}, tensor({65536.0})));
  } model;
  model.to(device());
  model.to(dtype());
  EXPECT_TRUE(has_values(matmul(model.a, floats({0.25}).unsqueeze(1)), {16384}));
}

TEST_P(Habits, SumAHubThatFitsOnlyAfterTheProduct) {
  GCNConv conv(1, 2, {.normalize = false});
  conv.lin.weight.assign(full({2, 1}, 1.0 / 128));
  conv.to(device());
  conv.to(dtype());
  const EdgeIndex loops(zeros({2, 4096}, DType::Int64, device()), 1);
  EXPECT_TRUE(has_values(conv(floats({32}).unsqueeze(1), loops), {1024, 1024}));
}

TEST_P(Habits, SumPoolALargeGraphUnderAutocast) {
  const AutocastGuard autocast(is_half(dtype()) ? std::optional(dtype()) : std::nullopt);
  const Tensor x = full({32, 1}, 4096, dtype(), device());
  EXPECT_TRUE(has_values(global_add_pool(x), {131072}));
  EXPECT_TRUE(has_values(global_add_pool(x, zeros({32}, DType::Int64, device())), {131072}));
}

TEST_P(Habits, LeaveArgumentsOut) {
  TopKPooling pool(1);
  pool.to(device());
  pool.to(dtype());
  const Tensor x = floats({1, 2}).unsqueeze(1);
  const EdgeIndex edges(tensor({{1}, {0}}).to(device()), 2);
  EXPECT_TRUE(has_values(pool(x, edges, {}, indices({0, 1})).perm, {0, 1}));
  EXPECT_EQ(std::get<double>(GATOptions{.fill_value = 0}.fill_value.choice()), 0);
  EXPECT_REFUSED(Sequential({std::make_shared<SAGEConv>(1, 1)})(x, edges, floats({1})),
                 "edge values");
}

TEST_P(Habits, TrainWhatAGraphKeeps) {
  const EdgeIndex edges(tensor({{1}, {0}}).to(device()), 2);
  EXPECT_REFUSED(gcn_norm(edges).edge_attr.requires_grad_(), "clone()");
}

TEST_P(Habits, MultiplyByZeroAfterAnOverflow) {
  const Tensor factors = tensor({0.0, 1e30, 1e30}).to(device()).requires_grad_();
  EXPECT_TRUE(has_values(scatter(factors, indices({0, 0, 0}), {.reduce = Reduce::Prod}), {0}));
}

TEST_P(Habits, ReadTheNameOfTheOpTheyCalled) {
  const Tensor x = floats({1, 2, 3});
  EXPECT_REFUSED(index_select(x.unsqueeze(0), 1, indices({3})), "index_select");
  EXPECT_REFUSED(segment_csr(x, indices({0, 2})), "segment_csr", "ptr");
  EXPECT_REFUSED(segment_csr(x, indices({1, 3})), "segment_csr", "start with 0");
  EXPECT_REFUSED(segment_coo(x, indices({0})), "segment_coo");
}

}  // namespace
}  // namespace gnn::test
