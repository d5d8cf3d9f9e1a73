#include <gnn/core/profile.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/gather.h>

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

}  // namespace
}  // namespace gnn::test
