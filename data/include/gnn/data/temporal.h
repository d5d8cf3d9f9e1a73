#pragma once

#include <gnn/data/loader.h>
#include <gnn/sparse/edge_index.h>

#include <array>

namespace gnn {

/// A stream of events, in the order of their times. Each field has a row for each.
struct TemporalData {
  Tensor src = {}, dst = {};  ///< integers: the two nodes
  Tensor t = {};
  Tensor msg = {}, y = {};  ///< features and labels, both optional

  int64_t num_events() const { return src.size(0); }
  /// The largest node plus one.
  int64_t num_nodes() const;
  /// Events [begin, end), as views.
  [[nodiscard]] TemporalData slice(int64_t begin, int64_t end) const;
  [[nodiscard]] TemporalData to(Device device) const;
  /// Cuts at quantiles of the times. Events at one time stay together.
  std::array<TemporalData, 3> train_val_test_split(double val_ratio = 0.15,
                                                   double test_ratio = 0.15) const;
};

struct TemporalBatch : TemporalData {
  /// Nodes drawn evenly between the loader's least and greatest `dst`. As in PyG, one may be a true
  /// destination. Undefined with a ratio of 0.
  Tensor neg_dst = {};
  /// The nodes of src, dst and neg_dst, ascending, each once.
  Tensor n_id = {};
};

struct TemporalDataLoaderOptions {
  int64_t batch_size = 1;
  /// Negative destinations for each event.
  double neg_sampling_ratio = 0;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
};

/// Batches of successive events. Times that ever decrease are refused.
class TemporalDataLoader : public Loader<TemporalBatch> {
 public:
  explicit TemporalDataLoader(const TemporalData& data,
                              const TemporalDataLoaderOptions& options = {});
};

struct LastNeighbors {
  Tensor n_id;           ///< the given nodes and their neighbours, ascending
  EdgeIndex edge_index;  ///< from neighbours to given nodes, by positions in `n_id`; latest first
  Tensor e_id;           ///< each edge's event, counted in the order of insertion

  /// The positions in `n_id` of nodes that it holds: what PyG's example keeps in `assoc`.
  Tensor positions_of(const Tensor& nodes) const;
};

/// Keeps each node's `size` latest events, in either direction.
class LastNeighborLoader {
 public:
  LastNeighborLoader(int64_t num_nodes, int64_t size, Device device = {});
  /// A copy would share the table, and not the count of events.
  LastNeighborLoader(const LastNeighborLoader&) = delete;
  LastNeighborLoader& operator=(const LastNeighborLoader&) = delete;

  LastNeighbors operator()(const Tensor& n_id) const;
  /// Events that follow all earlier ones.
  void insert(const Tensor& src, const Tensor& dst);
  void reset_state();

 private:
  /// [num_nodes, size, 2]: an event and its other node, latest first, and then -1.
  Tensor table_;
  int64_t events_ = 0;
};

}  // namespace gnn
