// How often new graphs and sampled batches make the host wait for a GPU.

#include <gnn/data/neighbor_loader.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/sparse/scatter.h>

#include <utility>

#include "tests/emulator/driver.h"
#include "tests/emulator/tests/support.h"

namespace gnn::test {
namespace {

int waits_in(const std::function<void()>& work) {
  emulator::LockedDriver()->log.emplace();
  work();
  return std::exchange(emulator::LockedDriver()->log, {}).value_or(emulator::Log()).waits;
}

/// 300 unsorted edges among 100 nodes, of which three send all and five receive all.
Tensor edges_with_hubs() {
  const Tensor places = arange(300, Device::cuda());
  const auto cycle = [&](int64_t length) { return places - floor_divide(places, length) * length; };
  return stack({cycle(3), cycle(5)});
}

Tensor count_members(const Tensor& index, int64_t groups) {
  return scatter(ones(index.shape(), DType::Float32, index.device()), index, {.dim_size = groups});
}

TEST(GpuWaits, AreOneForANewGraphWithHubs) {
  const Tensor ends = edges_with_hubs();
  Tensor sent, received;
  EXPECT_EQ(waits_in([&] {
              const EdgeIndex edges(ends, 100);
              sent = count_members(edges.source(), 100);
              received = count_members(edges.target(), 100);
            }),
            1);
  EXPECT_EQ(sent[2].item(), 100);
  EXPECT_EQ(received[4].item(), 60);
}

TEST(GpuWaits, DoNotGrowWithTheHopsOfABatch) {
  const Data graph{.edge_index = EdgeIndex(edges_with_hubs(), 100)};
  const auto waits_for = [&](const std::vector<int64_t>& fanouts) {
    NeighborLoader loader(graph, {.num_neighbors = fanouts, .batch_size = 2, .num_workers = 0});
    auto batch = loader.begin();
    return waits_in([&] {
      ++batch;
      for (int layer = 0; layer < std::ssize(fanouts); ++layer) {
        const EdgeIndex edges = batch->layer_edges(layer);
        count_members(edges.target(), edges.num_targets());
      }
    });
  };
  // One for the sizes, and at most one to send the seeds.
  const int one_hop = waits_for({2});
  EXPECT_LE(one_hop, 2);
  EXPECT_EQ(waits_for({50, 3, 3}), one_hop);
}

}  // namespace
}  // namespace gnn::test
