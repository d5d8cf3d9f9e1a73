#include <gnn/core/guards.h>
#include <gnn/data/layerwise.h>
#include <gnn/ops/factories.h>
#include <gnn/ranks/ranks.h>

#include "gnn/src/core/tensor_impl.h"

namespace gnn {

using namespace detail;

Tensor infer_layerwise(const Data& data, int num_layers, const LayerOnBatch& layer,
                       const LayerwiseOptions& options) {
  constexpr std::string_view kOp = "infer_layerwise";
  GNN_CHECK(num_layers >= 1, kOp, "needs at least one layer, got {}", num_layers);
  GNN_CHECK(data.x.defined() && data.num_nodes() > 0, kOp, "the graph has no nodes with features");
  const NoGradGuard no_grad;
  Data graph{data.x, data.edge_index, data.edge_weight, data.edge_attr};
  const bool divides = options.distributed && world_size() > 1 && data.num_nodes() >= world_size();
  const auto [first, count] = divides ? own_rows(data.num_nodes()) : RowRange{0, data.num_nodes()};
  for (int i = 0; i < num_layers; ++i) {
    NeighborLoader loader(graph, {.num_neighbors = {-1},
                                  .input_nodes = arange(first, first + count, 1),
                                  .batch_size = options.batch_size,
                                  .seed = 0,
                                  .num_workers = options.num_workers,
                                  .device = options.device});
    Tensor out;
    int64_t done = 0;
    for (const SampledBatch& batch : loader) {
      const Tensor rows = layer(i, batch);
      GNN_CHECK(rows.defined() && rows.dim() > 0 && rows.size(0) >= batch.batch_size, kOp,
                "layer {} gave {} for {} seeds", i, describe(rows), batch.batch_size);
      if (!out.defined()) {
        out = empty(with_rows(rows.shape(), count), rows.dtype(), data.x.device());
      }
      out.slice(0, done, done + batch.batch_size).copy_(rows.slice(0, 0, batch.batch_size));
      done += batch.batch_size;
    }
    graph.x = divides ? all_gather(out) : out;
  }
  return graph.x;
}

}  // namespace gnn
