#include <gnn/data/hetero_batch.h>
#include <gnn/data/link_split.h>
#include <gnn/data/neighbor_loader.h>

#include "tests/data/typed_graphs.h"
#include "tests/ranks/support.h"

namespace gnn::test::typed {
namespace {

GNN_SUITE_ON_ALL_DEVICES(RanksTypedGraphs);

struct ShopNet : Module {
  Tensor loss(const HeteroData& batch) const {
    const Tensor users =
        to_users(FeaturePair{items(batch["item"].x), batch["user"].x}, batch[kBought].edge_index);
    const Tensor& links = batch[kBuys].edge_label_index;
    const Tensor scores = sum(users[links[0]] * items(batch["item"].x)[links[1]], 1);
    return mse_loss(scores, batch[kBuys].edge_label);
  }

  Linear& items = add<Linear>("items", 2, 3);
  SAGEConv& to_users = add<SAGEConv>("to_users", 3, 3);
};

// Batches of 7 leave the last with one link, so that some ranks get none.
TEST_P(RanksTypedGraphs, TrainOnLinksAsOneProcessDoes) {
  const HeteroData shop = random_shop().to(device());
  for (const bool by_time : {false, true}) {
    const auto train = [&] {
      manual_seed(1);
      ShopNet net;
      net.to(device());
      Trainer trainer(net, SGD({.lr = 0.05}));
      LinkNeighborLoader loader(shop.edge_subgraph({{kBuys, arange(22)}}),
                                {.num_neighbors = {-1},
                                 .batch_size = 7,
                                 .shuffle = true,
                                 .seed = 1,
                                 .distributed = true,
                                 .edge_type = kBuys,
                                 .time_attr = by_time ? "time" : ""});
      for (const HeteroData& batch : loader) trainer.step([&] { return net.loss(batch); });
      return whole_weights(net);
    };
    expect_close(train(), alone(train), 1e-5);
  }
}

TEST_P(RanksTypedGraphs, ShareOutSeedsAndGraphsAndAgreeOnASplit) {
  const HeteroData shop = random_shop().to(device());
  Indices seeds, graphs;
  for (const SampledBatch& batch : NeighborLoader(shop, {.num_neighbors = {2, 2},
                                                        .batch_size = 11,
                                                        .shuffle = true,
                                                        .distributed = true,
                                                        .input_type = "user"})) {
    const Tensor own = batch["user"].n_id.slice(0, 0, batch["user"].batch_size);
    for (const int64_t seed : longs(all_gather(own))) seeds.push_back(seed);
  }
  EXPECT_TRUE(std::ranges::is_permutation(seeds, longs(arange(12))));

  std::vector<HeteroData> shops(3, shop);
  for (int64_t i = 0; i < 3; ++i) shops[i].graph("y") = indices({i});
  for (const HeteroBatch& batch : HeteroDataLoader(shops, {.batch_size = 2, .distributed = true})) {
    batch.validate();
    EXPECT_EQ(batch.num_nodes("user"), 12 * batch.num_graphs());
    for (const int64_t graph : longs(all_gather(batch.graph("y")))) graphs.push_back(graph);
  }
  EXPECT_EQ(graphs, (Indices{0, 1, 2}));

  const Tensor held_out = random_link_split(shop, kBuys, {.seed = 1}).test[kBuys].edge_label_index;
  EXPECT_TRUE(has_same_bits(held_out, broadcast(held_out)));
}

}  // namespace
}  // namespace gnn::test::typed
