// Ranks that each have an emulated GPU of their own.

#include "tests/emulator/peers.h"
#include "tests/emulator/driver.h"
#include "tests/ranks/cut_graph.h"

namespace gnn::test {
namespace {

TEST(RanksOverNccl, WorkOnInnerNodesWhileTheHaloTravelsOnTheDevice) {
  if (!emulator::has_peers() || world_size() == 1)
    GTEST_SKIP() << "needs GNN_EMULATED_PEERS and mpirun";
  const Data graph = in_parts(graph_with_island(Device::cuda()), Cut::Scattered);
  const Tensor x = Tensor(graph.x).requires_grad_();
  const auto pass = [&] {
    sum(MessagePassing().propagate(graph.edge_index, [&](const Edges& e) {
      return e.source(x);
    })).backward();
  };
  pass();
  emulator::LockedDriver()->log.emplace();
  pass();
  const emulator::Log log =
      std::exchange(emulator::LockedDriver()->log, {}).value_or(emulator::Log());
  std::string order;
  for (const emulator::Task& task : log.launches) {
    const std::string name = emulator::name_of(task);
    EXPECT_FALSE(name.starts_with("copy to the")) << name;
    if (name == "ncclSendRecv") order += "exchange ";
    if (name.find("spmm") != std::string::npos) order += "sum ";
  }
  // Forward: the halo leaves before both sums. Backward: it returns between the boundary's and the
  // inner nodes'.
  EXPECT_EQ(order, "exchange sum sum sum exchange sum ");
}

}  // namespace
}  // namespace gnn::test
