#pragma once

#include <gnn/data/neighbor_loader.h>

namespace gnn {

struct LayerwiseOptions {
  int64_t batch_size = 4096;
  int num_workers = 1;
  /// Where the layers run; by default on the device of `edge_index`.
  std::optional<Device> device = {};
  /// In a ProcessGroup, the ranks divide each layer's nodes, and then all get all results.
  bool distributed = false;
};

/// One layer, with its activation, on some nodes and all their incoming edges. `batch.x` holds the
/// previous layer's output. It returns a row for each seed; any further rows are dropped.
using LayerOnBatch = std::function<Tensor(int layer, const SampledBatch& batch)>;

/// A model's result for all nodes, one layer and one batch at a time, with no gradient. The
/// layers' results lie on the device of `data.x`.
///
/// It equals the full-batch result. A layer may need more than a node's incoming edges, as GCNConv
/// needs the neighbours' degrees. So each is first tried on a few nodes, with more and more hops
/// until its output stops changing, and its batches then have that many hops.
Tensor infer_layerwise(const Data& data, int num_layers, const LayerOnBatch& layer,
                       const LayerwiseOptions& options = {});

}  // namespace gnn
