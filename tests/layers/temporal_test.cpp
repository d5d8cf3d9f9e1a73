#include <gnn/data/temporal.h>
#include <gnn/gnn.h>
#include <gnn/models/tgn.h>
#include <gnn/sparse/assign_rows.h>

#include <algorithm>
#include <set>

#include "tests/support/devices.h"

namespace gnn::test::temporal {
namespace {

GNN_SUITE_ON_ALL_DEVICES(Temporal);

TEST_P(Temporal, RowsAreAssignedInPlace) {
  const Tensor table = zeros({3, 2}, dtype(), device());
  assign_rows_(table, indices({0, 2}), indices({1, 2, 3, 4}).reshape({2, 2}));
  assign_rows_(table, indices({1, 2}), table.slice(0, 0, 2));
  EXPECT_TRUE(has_values(table, {1, 2, 1, 2, 0, 0}));
  EXPECT_REFUSED(assign_rows_(table, indices({1, 1}), table.slice(0, 0, 2)), "repeats");
  EXPECT_REFUSED(assign_rows_(table, indices({3}), table.slice(0, 0, 1)), "assign_rows_", "3");
}

TEST_P(Temporal, EventsAreSplitAndLoadedInOrder) {
  const TemporalData events{.src = indices({0, 1, 0, 1, 2, 0, 1}),
                            .dst = indices({3, 4, 5, 3, 4, 5, 5}),
                            .t = indices({1, 2, 3, 4, 4, 6, 9})};
  EXPECT_EQ(events.num_nodes(), 6);
  const auto [train, val, test] = events.train_val_test_split(0.3, 0.15);
  EXPECT_TRUE(has_values(train.t, {1, 2, 3, 4, 4}));
  EXPECT_TRUE(has_values(val.t, {6}));
  EXPECT_TRUE(has_values(test.t, {9}));

  TemporalDataLoader loader(events, {.batch_size = 3, .neg_sampling_ratio = 10, .seed = 1});
  Tensors times, drawn;
  for (const TemporalBatch& batch : loader) {
    times.push_back(batch.t);
    drawn.push_back(batch.neg_dst);
    const Indices nodes = cat({batch.src, batch.dst, batch.neg_dst}).to_vector<int64_t>();
    const std::set<int64_t> distinct(nodes.begin(), nodes.end());
    EXPECT_EQ(batch.n_id.to_vector<int64_t>(), Indices(distinct.begin(), distinct.end()));
  }
  EXPECT_TRUE(has_same_bits(cat(times), events.t));
  EXPECT_EQ(cat(drawn).numel(), 70);
  EXPECT_TRUE(has_values(unique(cat(drawn)).values, {3, 4, 5}));
  EXPECT_REFUSED(TemporalDataLoader({events.src, events.dst, events.dst}), "event 3", "sort");
  EXPECT_REFUSED(TemporalDataLoader({events.src, events.dst, val.t}), "7 events");
}

// A hub has more events in one batch than are kept.
TEST_P(Temporal, LastNeighborsAreTheLatestOfAllEvents) {
  Cases cases;
  LastNeighborLoader loader(9, 3, device());
  std::vector<std::vector<std::array<int64_t, 2>>> history(9);
  int64_t event = 0;
  for (const int64_t count : {2, 12, 0, 5}) {
    const Indices src = cases.skewed_indices(count, 9), dst = cases.indices(count, 9);
    loader.insert(indices(src), indices(dst));
    for (int64_t i = 0; i < count; ++i, ++event) {
      history[src[i]].push_back({dst[i], event});
      history[dst[i]].push_back({src[i], event});
    }
    const Indices asked = {7, 0, 3, 1, 4};
    std::vector<double> expected;
    for (const int64_t node : asked) {
      for (size_t back = 1; back <= std::min<size_t>(3, history[node].size()); ++back) {
        const auto [other, id] = history[node][history[node].size() - back];
        expected.insert(expected.end(), {double(other), double(node), double(id)});
      }
    }
    const LastNeighbors found = loader(indices(asked));
    const Tensor &ids = found.n_id, &from = found.edge_index.source(),
                 &to = found.edge_index.target();
    EXPECT_TRUE(has_values(stack({ids[from], ids[to], found.e_id}, 1), expected));
    EXPECT_EQ(ids[found.positions_of(indices(asked))].to_vector<int64_t>(), asked);
  }
  loader.reset_state();
  EXPECT_EQ(loader(indices({0, 1})).e_id.numel(), 0);
  EXPECT_REFUSED(loader(indices({0})).positions_of(indices({1})), "not in n_id");
  EXPECT_REFUSED(loader.insert(indices({9}), indices({0})), "LastNeighborLoader", "9");
}

// Enough batches for several compactions.
TEST_P(Temporal, TheStoreHoldsEachNodesLastBatch) {
  Cases cases;
  detail::EventStore store(10);
  std::vector<std::vector<double>> last(10);
  for (int64_t first = 0; first < 80; first += 4) {
    const Indices nodes = cases.skewed_indices(4, 10);
    for (const int64_t node : nodes) last[node].clear();
    for (int64_t i = 0; i < 4; ++i) last[nodes[i]].push_back(static_cast<double>(first + i));
    const Tensor ids = arange(4, device()) + first;
    store.put({indices(nodes), ids, ids, ids.to(dtype()).unsqueeze(1)});
  }
  std::vector<double> expected, owners;
  for (int node = 0; node < 10; ++node) {
    expected.insert(expected.end(), last[node].begin(), last[node].end());
    owners.resize(expected.size(), node);
  }
  const auto [node, other, t, raw_msg] = store.get(arange(10, device()));
  EXPECT_TRUE(has_values(node, owners));
  for (const Tensor& field : {other, t, raw_msg}) EXPECT_TRUE(has_values(field, expected));
}

TEST_P(Temporal, AHalfMemoryTakesUnixTimesAndIsRestoredUnchanged) {
  TGNMemory memory(3, 0, 2, 2), restored(3, 0, 2, 2);
  for (TGNMemory* each : {&memory, &restored}) {
    each->to(device());
    each->to(DType::Float16);
  }
  const Tensor nodes = indices({0, 1, 2});
  memory.update_state(indices({0}), indices({2}), indices({1700000001}), {});
  memory.eval();
  const NodeMemory now = memory(nodes);
  EXPECT_TRUE(all(isfinite(now.memory)).item<bool>());
  EXPECT_TRUE(has_values(now.last_update, {1700000001, 0, 1700000001}));
  restored.load_state_dict(memory.state_dict());
  restored.eval();
  EXPECT_TRUE(has_same_bits(restored(nodes).memory, now.memory));
  EXPECT_REFUSED(memory.update_state(nodes, nodes + 1, nodes, {}), "3 nodes", "node 3");
  EXPECT_REFUSED(memory.update_state(nodes, nodes, floats({0, 1, 2}), {}), "t must be", "integers");
}

// Each user keeps to the items of one kind, which only the messages of their past events reveal.
TEST(SlowTemporal, AMemoryLearnsWhatUsersChoseBefore) {
  struct Net : Module {
    TGNMemory& memory = add<TGNMemory>("memory", 120, 4, 16, 4);
    TransformerConv& conv = add<TransformerConv>("conv", 16, 16, {.edge_dim = 4});
    MLP& head = adopt("head", mlp({32, 32, 1}, {.norm = {}}));
  };
  manual_seed(0);
  const Tensor src = randint(80, {3000}), kind = remainder(src, 4);
  const TemporalData events{src, 80 + 4 * randint(10, {3000}) + kind, arange(3000),
                            one_hot(kind).to(DType::Float32)};
  const auto [train, val, test] = events.train_val_test_split(0, 0.2);
  Net net;
  Trainer trainer(net, Adam({.lr = 0.01}));
  LastNeighborLoader neighbors(120, 5);
  Tensors scores, labels;
  const auto pass = [&](const TemporalData& part, bool learns) {
    for (const auto& batch :
         TemporalDataLoader(part, {.batch_size = 100, .neg_sampling_ratio = 1})) {
      const LastNeighbors near = neighbors(batch.n_id);
      const Tensor y = cat({ones({100}), zeros({100})});
      const auto predict = [&] {
        const Tensor z =
            net.conv(net.memory(near.n_id).memory, near.edge_index, events.msg[near.e_id]);
        const Tensor users = z[near.positions_of(cat({batch.src, batch.src}))];
        const Tensor items = z[near.positions_of(cat({batch.dst, batch.neg_dst}))];
        return flatten(net.head(cat({users, items}, 1)));
      };
      if (learns) {
        trainer.step([&] { return binary_cross_entropy_with_logits(predict(), y); });
      } else {
        scores.push_back(trainer.evaluate(predict));
        labels.push_back(y);
      }
      net.memory.update_state(batch.src, batch.dst, batch.t, batch.msg);
      neighbors.insert(batch.src, batch.dst);
    }
  };
  for (int epoch = 0; epoch < 5; ++epoch) {
    net.memory.reset_state();
    neighbors.reset_state();
    pass(train, true);
  }
  pass(test, false);
  // A quarter of the negatives are of the right kind, so no model can expect more than 0.875.
  const double auc = roc_auc(cat(scores), cat(labels));
  EXPECT_GT(auc, 0.83);
  EXPECT_LT(auc, 0.91);
}

}  // namespace
}  // namespace gnn::test::temporal
