#include <gnn/ops/arithmetic.h>

#include "distributed/src/process_group/libraries.h"
#include "tests/gpu/no_peers.h"
#include "tests/gpu/support.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_A_GPU(Nccl);

// It needs no MPI, which a machine with a GPU may lack.
TEST_P(Nccl, SumsAndBroadcastsWithOneRank) {
  NoPeers host;
  const auto nccl = detail::start_nccl(device(), 0, 1, host);
  const Tensor values = floats({1, 2, 3}) * 2;
  nccl->start_all_reduce(values);
  nccl->finish_all_reduces();
  nccl->broadcast(values, 0);
  EXPECT_TRUE(has_values(values, {2, 4, 6}));
}

}  // namespace
}  // namespace gnn::test
