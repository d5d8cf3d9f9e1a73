#include "tests/ranks/support.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(RanksCollectives);

TEST_P(RanksCollectives, SumGatherAndBroadcast) {
  const double ranks = world_size(), own = rank();
  EXPECT_TRUE(has_values(all_reduce(floats({1, own})), {ranks, ranks * (ranks - 1) / 2}));
  EXPECT_EQ(all_reduce(indices({(int64_t{1} << 40) + 1})).item<int64_t>(),
            ((int64_t{1} << 40) + 1) * world_size());
  EXPECT_TRUE(has_values(broadcast(floats({own, 7}), world_size() - 1), {ranks - 1, 7}));
  EXPECT_EQ(all_reduce(floats({})).numel(), 0);

  std::vector<double> expected;  // rank r gives r rows
  for (int r = 0; r < world_size(); ++r) expected.insert(expected.end(), 2 * r, r);
  const Tensor gathered = all_gather(full({rank(), 2}, own, dtype(), device()));
  EXPECT_TRUE(has_values(gathered, expected));
  EXPECT_EQ(gathered.device(), device());
  EXPECT_REFUSED(broadcast(gathered, world_size()), "there is no rank");
}

TEST_P(RanksCollectives, RefuseCallsThatDoNotMatchAndGoOn) {
  if (world_size() == 1) GTEST_SKIP() << "it needs several ranks";
  EXPECT_REFUSED(rank() == 1 ? barrier() : void(all_reduce(floats({1}))), "rank 0 is in all_reduce",
                 "rank 1 is at a barrier");
  EXPECT_REFUSED(all_reduce(zeros({1 + rank()}, dtype(), device())), "differ", "shape");
  EXPECT_EQ(all_reduce(floats({1})).item(), world_size());
}

TEST_P(RanksCollectives, LoadersDivideEachBatch) {
  std::vector<Data> graphs;
  graphs.reserve(7);
  for (int64_t i = 0; i < 7; ++i) {
    graphs.push_back({.x = full({2, 1}, 1, dtype(), device()),
                      .edge_index = EdgeIndex(tensor({{0}, {1}}), 2).to(device()),
                      .y = indices({i})});
  }
  const auto labels_of = [&](bool distributed) {
    const NoGradGuard no_steps;
    std::vector<std::vector<int64_t>> labels;
    for (const Batch& batch : DataLoader(
             graphs,
             {.batch_size = 3, .shuffle = true, .num_workers = 2, .distributed = distributed})) {
      labels.push_back((distributed ? all_gather(batch.y) : batch.y).to_vector<int64_t>());
    }
    return labels;
  };
  manual_seed(0);
  const auto whole = labels_of(false);
  manual_seed(rank());
  EXPECT_EQ(labels_of(true), whole);
}

TEST_P(RanksCollectives, DivideLayerwiseInference) {
  const Data graph =
      power_law_graph({.nodes = 50, .pairs = 200, .features = 4}).to(device()).to(dtype());
  SAGEConv conv(4, 4);
  conv.to(device());
  conv.to(dtype());
  const auto layer = [&](int, const SampledBatch& batch) {
    return conv(batch.x, batch.edge_index);
  };
  EXPECT_TRUE(is_close(infer_layerwise(graph, 2, layer, {.num_workers = 0, .distributed = true}),
                       Array(conv(conv(graph.x, graph.edge_index), graph.edge_index))));
}

// Mpirun.EndsTheJob… runs these, each in a job of its own.
TEST(DISABLED_LostRank, Ends) {
  if (rank() == 0) {
    EXPECT_REFUSED(barrier(), "rank 1 is ending");
  }
}

TEST(DISABLED_LostRank, Exits) {
  if (rank() == 1) std::exit(0);
  EXPECT_REFUSED(barrier(), "the job should have ended by now");
}

}  // namespace
}  // namespace gnn::test
