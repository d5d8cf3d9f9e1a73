#pragma once

#include <gnn/data/batch.h>
#include <gnn/data/loader.h>
#include <gnn/data/transform.h>

namespace gnn {

struct DataLoaderOptions {
  int64_t batch_size = 1;
  bool shuffle = false;
  /// Leaves out a last batch that is smaller than the others.
  bool drop_last = false;
  std::optional<uint64_t> seed = {};
  /// Threads that each prefetch one batch. With 0, the calling thread makes each batch on demand.
  int num_workers = 0;
  /// Where the batches go; by default they stay where the graphs are.
  std::optional<Device> device = {};
  /// In a ProcessGroup, each rank gets its part of every batch, which may be empty. `batch_size`
  /// is the total over all ranks, and every rank must start each epoch.
  bool distributed = false;
  /// Applied to each graph, each time that it is loaded.
  Transform transform = {};
};

/// Batches of many small graphs.
///
///     gnn::DataLoader loader(all[all.train_mask], {.batch_size = 32, .shuffle = true});
class DataLoader : public Loader<Batch> {
 public:
  explicit DataLoader(const Batch& graphs, const DataLoaderOptions& options = {});
  explicit DataLoader(const std::vector<Data>& graphs, const DataLoaderOptions& options = {})
      : DataLoader(Batch::from_data_list(graphs), options) {}
};

}  // namespace gnn
