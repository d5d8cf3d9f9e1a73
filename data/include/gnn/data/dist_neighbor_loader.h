#pragma once

#include <gnn/data/data_part.h>
#include <gnn/data/neighbor_loader.h>

namespace gnn {

/// Options with no comment are as in NeighborLoaderOptions.
struct DistNeighborLoaderOptions {
  std::vector<int64_t> num_neighbors = {};
  /// This rank's seeds, as a mask of its own rows or an index into them; by default all.
  Tensor input_nodes = {};
  /// The total over all ranks. Each gets a share of every batch that follows its share of the
  /// seeds.
  int64_t batch_size = 1;
  bool shuffle = false;
  bool replace = false;
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  /// Where the batches go; by default to the device of the part's rows.
  std::optional<Device> device = {};
  /// How many of the other ranks' nodes to keep a copy of: those with the most edges into this
  /// part. By default up to a quarter as many as it owns.
  std::optional<int64_t> cache_size = {};
};

/// A NeighborLoader for a graph that the ranks have divided. Each node's neighbours are sampled by
/// its owner, which also sends its fields. The next batch's rows travel while this one is used.
///
/// Every rank makes one, and goes through the same batches on the thread of the ProcessGroup. A
/// rank's share of a batch may be empty. The part's rows must not change afterwards.
class DistNeighborLoader {
 public:
  DistNeighborLoader(const DataPart& part, const DistNeighborLoaderOptions& options);

  /// The batches in an epoch.
  int64_t size() const;
  /// For a loader with a seed of its own: the number of the next epoch.
  void set_epoch(uint64_t epoch) { epoch_ = epoch; }

  Loader<SampledBatch>::Iterator begin();
  std::default_sentinel_t end() const { return {}; }

  /// Where the nodes of this rank's batches have come from so far.
  struct Counts {
    int64_t own = 0, cached = 0, fetched = 0;
  };
  Counts counts() const;

 private:
  struct Plan;
  class Epoch;

  std::shared_ptr<Plan> plan_;
  uint64_t epoch_ = 0;
};

}  // namespace gnn
