#pragma once

// These suites run as 1, 2 and 3 ranks. What one process computes alone is their reference.

#include <gnn/gnn.h>

#include "gnn/internal/ranks/communicator.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace gnn::test {

/// Returns `work()`, run as if this were the only process.
template <class Work>
auto alone(const Work& work) {
  const auto restore = [](detail::Communicator* ranks) { detail::current_communicator() = ranks; };
  const std::unique_ptr<detail::Communicator, decltype(restore)> ranks(
      std::exchange(detail::current_communicator(), nullptr));
  return work();
}

/// Rank 0's name for a file, on all ranks.
inline std::string shared_path(const Scratch& scratch, const std::string& name) {
  const std::string own = rank() == 0 ? scratch / name : "";
  const auto letters =
      all_gather(tensor(std::vector<int32_t>(own.begin(), own.end()))).to_vector<int32_t>();
  return {letters.begin(), letters.end()};
}

inline Precision precision_in(DType dtype) { return parse_precision(precision_name(dtype)); }

/// Copies, with sharded tables made whole.
inline StateDict whole_weights(const Module& model) {
  StateDict state = model.state_dict();
  for (size_t i = 0; i < state.size(); ++i) {
    const auto parameters = model.parameters();
    const bool is_shard =
        i < parameters.size() && parameters[i].options().storage == StorageKind::RowSparse;
    state[i].second = is_shard ? all_gather(state[i].second) : state[i].second.clone();
  }
  return state;
}

inline void expect_close(const StateDict& actual, const StateDict& expected, double allowed) {
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_TRUE(is_close(actual[i].second, Array(expected[i].second), allowed)) << actual[i].first;
    EXPECT_TRUE(has_same_bits(actual[i].second, broadcast(actual[i].second))) << actual[i].first;
  }
}

/// A table and a sparse product, with a layer that no rank uses.
struct TableNet : Module {
  TableNet(int64_t nodes, const EmbeddingOptions& options, int64_t width = 6)
      : table(add<Embedding>("table", nodes, width, options)),
        conv(add<SAGEConv>("conv", width, 3)) {}

  Tensor loss(const SampledBatch& batch) const {
    const auto seeds = [&](const Tensor& all) { return all.slice(0, 0, batch.batch_size); };
    return cross_entropy(seeds(conv(table(batch.n_id), batch.edge_index)), seeds(batch.y));
  }

  Embedding& table;
  SAGEConv& conv;
  Linear& unused = add<Linear>("unused", 2, 2);
};

/// 43 seeds in batches of 7, so that the parts differ and the last batch leaves ranks empty.
inline NeighborLoader uneven_batches(int64_t nodes, Device device) {
  const Data graph = power_law_graph({.nodes = nodes, .pairs = 3 * nodes, .classes = 3});
  return {graph.to(device),
          {.num_neighbors = {-1},
           .input_nodes = arange(43),
           .batch_size = 7,
           .shuffle = true,
           .seed = 1,
           .num_workers = 0,
           .distributed = true}};
}

inline History fit_epochs(Trainer& trainer, const TableNet& net, NeighborLoader loader, int epochs,
                          History history = {}) {
  loader.set_epoch(history.epochs.size());
  const auto batches = [&](const TakeStep& step) {
    for (const SampledBatch& batch : loader) step([&] { return net.loss(batch); });
  };
  return trainer.fit(
      {.epochs = epochs, .batches = batches, .monitor = Monitor{"loss"}, .restore_best = false},
      std::move(history));
}

}  // namespace gnn::test
