#include <gnn/gnn.h>
#include <malloc.h>

#include "gnn/internal/backend/grid.h"
#include "tests/support/caps.h"
#include "tests/support/files.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(FullMemory);
GNN_SUITE_ON_ALL_DEVICES(SlowFullMemory);

/// Each batch has another count of nodes and edges.
struct SampledTraining {
  Device device;
  Data data = citation_graph({.nodes = 300,
                              .pairs = 1500,
                              .features = 8,
                              .classes = 3,
                              .train_per_class = 8,
                              .val_nodes = 10,
                              .test_nodes = 20});
  NeighborLoader loader{
      data, {.num_neighbors = {8, 8}, .batch_size = 3, .shuffle = true, .device = device}};
  models::GCN model{{.in_channels = 8, .hidden_channels = 8, .num_layers = 2, .out_channels = 3}};
  Trainer trainer{model, Adam({.lr = 0.01})};

  explicit SampledTraining(Device where) : device(where) { model.to(device); }

  Tensor loss(const SampledBatch& batch) const {
    return cross_entropy(model(batch.x, batch.edge_index), batch.y);
  }
};

TEST_P(FullMemory, GivesTheSizeAndARemedyAndTrainingGoesOn) {
  const auto weights_after = [&](bool runs_out) {
    manual_seed(0);
    SampledTraining run(device());
    const SampledBatch batch = *run.loader.begin();
    run.trainer.step([&] { return run.loss(batch); });
    const int64_t held = memory_stats(device()).allocated_bytes;
    const auto too_large = [&] {
      return run.loss(batch) + empty({int64_t{1} << 48}, dtype(), device());
    };
    if (runs_out) {
      EXPECT_THAT(io_testing::error_of<OutOfMemory>([&] { run.trainer.step(too_large); }),
                  ::testing::ContainsRegex("no room for 1125899906.8 MB .* use a smaller graph"));
      EXPECT_LE(memory_stats(device()).allocated_bytes, held);
    }
    run.trainer.step([&] { return run.loss(batch); });
    return run.model.state_dict().front().second;
  };
  EXPECT_TRUE(has_same_bits(weights_after(true), weights_after(false)));
}

TEST(SlowFullHost, GivesUpItsCacheBeforeItRefuses) {
  const Caps caps(300, 5);
  empty({200 << 20}, DType::Bool);
  const Tensor held = empty({250 << 20}, DType::Bool);
  EXPECT_THROW(empty({200 << 20}, DType::Bool), OutOfMemory);
}

TEST_P(SlowFullMemory, StaysLevelOverTenThousandStepsOfChangingShape) {
  SampledTraining run(device());
  std::set<std::pair<int64_t, int64_t>> shapes;
  for (const SampledBatch& batch : run.loader) shapes.emplace(batch.num_nodes(), batch.num_edges());
  EXPECT_GT(shapes.size(), 80);
  // The heap has what the allocator does not count: autograd's nodes, and the graphs' caches.
  const auto bytes_after = [&](int epochs) {
    for (int epoch = 0; epoch < epochs; ++epoch) {
      for (const SampledBatch& batch : run.loader)
        run.trainer.step([&] { return run.loss(batch); });
    }
    const struct mallinfo2 heap = mallinfo2();
    return std::pair(memory_stats(device()), static_cast<int64_t>(heap.uordblks + heap.hblkhd));
  };
  ASSERT_EQ(run.loader.size(), 100);
  const auto [early, early_heap] = bytes_after(20);
  const auto [late, late_heap] = bytes_after(80);
  EXPECT_EQ(late.allocated_bytes, early.allocated_bytes);
  EXPECT_LT(late.reserved_bytes - early.reserved_bytes, 100'000);
  // One leaked block of the heap in each step would be 256,000 bytes.
  EXPECT_LT(late_heap - early_heap, 128'000);
}

TEST(Grids, AreRefusedPastCudasLimit) {
  EXPECT_EQ(detail::checked_blocks(INT32_MAX), INT32_MAX);
  EXPECT_REFUSED(detail::checked_blocks((int64_t{1} << 32) + 1), "4294967297 blocks");
}

}  // namespace
}  // namespace gnn::test
