#include <gnn/core/profile.h>
#include <gnn/indexing/gather.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Profiles);

ProfileRow row_named(const ProfileGuard& profile, const std::string& op, const std::string& path) {
  for (const ProfileRow& row : profile.rows()) {
    if (row.op == op && row.path == path) return row;
  }
  return {};
}

TEST_P(Profiles, CountCallsBytesAndWorkByPath) {
  Cases cases;
  const Tensor a = random({6, 4}, cases).requires_grad_(), b = random({4, 5}, cases);
  const Tensor index = indices({1, 1, 0});
  const auto element = static_cast<double>(size_of(dtype()));
  gather(b, index);
  const ProfileGuard profile;
  gather(b, index);
  matmul(a, b);
  sum(matmul(a, b)).backward();
  const ProfileRow product = row_named(profile, "gemm", "");
  EXPECT_EQ(product.calls, 2);
  EXPECT_EQ(product.flops, 2 * 2 * 6 * 4 * 5);
  EXPECT_EQ(product.bytes, 2 * (24 + 20 + 30) * element);
  EXPECT_EQ(row_named(profile, "gather", "").bytes, 2 * 3 * 5 * element + 3 * 8);
  EXPECT_EQ(row_named(profile, "gemm", "backward of matmul").calls, 1);
  relu(b.clone());
  EXPECT_EQ(row_named(profile, "relu", "").bytes, 2 * 20 * element);
  {
    const ProfileGuard inner;
    matmul(a, b);
    EXPECT_EQ(inner.rows().size(), 1);
  }
  EXPECT_EQ(row_named(profile, "gemm", "").calls, 2);
}

TEST_P(Profiles, ChargeNoKernelWithWhatTheHostReads) {
  Cases cases;
  const Tensor large = random({30, 30}, cases).to(DType::Float32), small = random({4}, cases);
  const ProfileGuard profile;
  EXPECT_EQ(large.to_vector().size(), 900);
  relu(small);
  EXPECT_EQ(row_named(profile, "relu", "").bytes, 2 * 4 * size_of(dtype()));
  EXPECT_THAT(profile.table(0), ::testing::ContainsRegex("and 1 more.*outside kernels"));
}

TEST_P(Profiles, NameOnlyTheReductionAfterItsMessage) {
  Cases cases;
  const Tensor x = random({2, 3}, cases), weight = random({3, 3}, cases);
  const EdgeIndex edges(indices({0, 1, 1, 0}).reshape({2, 2}), 2);
  const ProfileGuard profile;
  MessagePassing().propagate(edges, [&](const Edges& e) { return e.source(matmul(x, weight)); });
  EXPECT_EQ(row_named(profile, "gemm", "").calls, 1);
  EXPECT_THAT(profile.table(), ::testing::HasSubstr("fused: source, sum"));
}

}  // namespace
}  // namespace gnn::test
