#include <gnn/core/guards.h>
#include <gnn/data/layerwise.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

#include "data/internal/fields.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kLayerwise = "infer_layerwise";

Tensor rows_of_seeds(const LayerOnBatch& layer, int index, const SampledBatch& batch) {
  const Tensor rows = layer(index, batch);
  GNN_CHECK(rows.defined() && rows.dim() > 0 && rows.size(0) >= batch.batch_size, kLayerwise,
            "layer {} gave {} for {} seeds", index, describe(rows), batch.batch_size);
  return rows.slice(0, 0, batch.batch_size);
}

/// A few nodes that a second hop would tell something: a node that sends to them also receives.
Tensor probe_nodes(const EdgeIndex& edges) {
  constexpr int64_t kProbes = 8;
  const Tensor relayed =
      mask_to_index(index_to_mask(edges.target(), edges.num_nodes())[edges.source()] &
                    (edges.source() != edges.target()));
  const Tensor spread = relayed.slice(0, 0, relayed.numel(), relayed.numel() / kProbes + 1);
  return mask_to_index(index_to_mask(edges.target()[spread], edges.num_nodes()));
}

/// How far a layer looks: the fewest hops after which one more changes nothing for the probes.
size_t hops_needed(const Data& graph, const Tensor& probes, const LayerOnBatch& layer, int index,
                   const LayerwiseOptions& options) {
  Tensor nearer;
  for (size_t hops = 1; probes.numel() > 0; ++hops) {
    // One at a time, since the probes of one batch would bring each other's edges along.
    NeighborLoader loader(graph, {.num_neighbors = std::vector<int64_t>(hops, -1),
                                  .input_nodes = probes,
                                  .batch_size = 1,
                                  .seed = 0,
                                  .num_workers = 0,
                                  .device = options.device});
    std::vector<Tensor> rows;
    bool has_more_edges = false;
    for (const SampledBatch& batch : loader) {
      // Each try gets the same random numbers, and so does the real pass.
      const RandomKey random = reserve_random_calls(0);
      rows.push_back(rows_of_seeds(layer, index, batch).clone());
      if (reserve_random_calls(0).call != random.call) set_generator(random);
      has_more_edges |= batch.num_sampled_edges.back() > 0;
    }
    const Tensor wide = upcast(cat(rows, 0));
    const double rounding = is_half(rows[0].dtype())         ? 1e-2
                            : wide.dtype() == DType::Float32 ? 1e-5
                                                             : 1e-13;
    if (wide.numel() == 0) return 1;
    if (nearer.defined() && !(amax(abs(wide - nearer)).item() > rounding * amax(abs(wide)).item()))
      return hops - 1;
    if (!has_more_edges) return hops;
    nearer = wide;
  }
  return 1;
}

}  // namespace

Tensor infer_layerwise(const Data& data, int num_layers, const LayerOnBatch& layer,
                       const LayerwiseOptions& options) {
  GNN_CHECK(num_layers >= 1, kLayerwise, "needs at least one layer, got {}", num_layers);
  GNN_CHECK(data.x.defined() && data.num_nodes() > 0, kLayerwise,
            "the graph has no nodes with features");
  const NoGradGuard no_grad;
  Data graph = data;
  drop_labels(graph);
  const bool divides = options.distributed && world_size() > 1 && data.num_nodes() >= world_size();
  const auto [first, count] = divides ? own_rows(data.num_nodes()) : RowRange{0, data.num_nodes()};
  const Tensor probes = probe_nodes(data.edge_index);
  for (int i = 0; i < num_layers; ++i) {
    const size_t hops = hops_needed(graph, probes, layer, i, options);
    NeighborLoader loader(graph, {.num_neighbors = std::vector<int64_t>(hops, -1),
                                  .input_nodes = arange(first, first + count, 1),
                                  .batch_size = options.batch_size,
                                  .seed = 0,
                                  .num_workers = options.num_workers,
                                  .device = options.device});
    Tensor out;
    int64_t done = 0;
    for (const SampledBatch& batch : loader) {
      const Tensor rows = rows_of_seeds(layer, i, batch);
      if (!out.defined()) {
        out = empty(with_rows(rows.shape(), count), rows.dtype(), data.x.device());
      }
      out.slice(0, done, done + batch.batch_size).copy_(rows);
      done += batch.batch_size;
    }
    graph.x = divides ? all_gather(out) : out;
  }
  return graph.x;
}

}  // namespace gnn
