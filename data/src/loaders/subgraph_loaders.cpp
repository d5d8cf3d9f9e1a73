#include <gnn/core/require.h>
#include <gnn/data/subgraph_loaders.h>
#include <gnn/indexing/sampling.h>
#include <gnn/indexing/sort.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/sparse/random_walk.h>

#include "data/internal/stores.h"
#include "data/src/loaders/sampler.h"
#include "gnn/internal/core/thread_generator.h"
#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/ranges.h"

namespace gnn {

using namespace detail;

namespace {

struct Induced {
  Tensor n_id, e_id, sources, targets;
};

/// `keys` is ascending, and holds graph × N + node for each node of each of some subgraphs. This
/// reads only the edges that reach those nodes. The result's are sorted by target.
Induced induced_by(const char* op, const EdgeIndex& edges, const Tensor& keys) {
  const Tensor nodes = remainder(keys, edges.num_nodes());
  const auto [targets, reaching] = members_of(op, *row_groups(edges.adjacency()), nodes);
  const Tensor sources =
      find_sorted(keys, take_rows(keys - nodes, targets) + take_rows(edges.source(), reaching));
  const Tensor inside = mask_to_index(sources >= 0);
  return {nodes, take_rows(reaching, inside), take_rows(sources, inside),
          take_rows(targets, inside)};
}

Data part_of(const Data& data, const Induced& part, const Tensor& labels,
             const Tensor& graphs = {}) {
  Data taken = take_fields(data, {part.n_id, part.e_id, labels, graphs});
  taken.edge_index =
      edges_between(part.sources, part.targets, part.n_id.numel(), part.n_id.numel());
  taken.node("n_id") = part.n_id;
  taken.edge("e_id") = part.e_id;
  return taken;
}

/// `pick` gives the nodes of a batch, in any order and perhaps repeated.
template <class Options, class Pick>
std::function<BatchMaker()> subgraph_maker(const char* op, const Data& data, const Options& options,
                                           const Pick& pick) {
  return [=, device = options.device.value_or(device_of(data)), transform = options.transform] {
    return [=](const Tensor& positions, uint64_t) {
      const Induced part = induced_by(op, data.edge_index, unique(pick(positions)).values);
      return transform(part_of(data, part, part.n_id).to(device));
    };
  };
}

LoaderPlan parts_plan(const Data& data, const RandomNodeLoaderOptions& options) {
  const SampledGraph graph("RandomNodeLoader", data);
  const int64_t nodes = data.num_nodes();
  require(options.num_parts >= 1, graph.op, "num_parts must be at least 1, got {}",
          options.num_parts);
  const auto pick = [device = graph.device](const Tensor& positions) {
    return positions.to(device);
  };
  return {graph.op,
          nodes,
          std::max<int64_t>(nodes - 1, 0) / options.num_parts + 1,
          options.shuffle,
          false,
          options.seed,
          options.num_workers,
          false,
          subgraph_maker(graph.op, data, options, pick)};
}

/// Counts how often the batches that `walk` draws hold each node and edge.
Data with_norms(const char* op, Data data, int64_t coverage, const std::function<Tensor()>& walk) {
  const EdgeIndex& edges = data.edge_index;
  const int64_t nodes = data.num_nodes();
  std::vector<double> node_counts(nodes), edge_counts(edges.num_edges());
  double batches = 0;
  for (int64_t seen = 0; seen / nodes < coverage; ++batches) {
    const Induced part = induced_by(op, edges, unique(walk()).values);
    for (const int64_t node : part.n_id.to_vector<int64_t>()) ++node_counts[node];
    for (const int64_t edge : part.e_id.to_vector<int64_t>()) ++edge_counts[edge];
    seen += part.n_id.numel();
  }
  // The constants for what was never seen are PyG's.
  constexpr double kUnseen = 0.1, kLargest = 1e4;
  const Tensor of_nodes = tensor(node_counts).to(edges.device());
  const Tensor of_targets = take_rows(of_nodes, edges.target());
  const Tensor ratios = minimum(of_targets / tensor(edge_counts).to(edges.device()), kLargest);
  const DType dtype =
      data.x.defined() && data.x.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
  data.edge("edge_norm") = where(of_targets == 0, kUnseen, ratios).to(dtype);
  data.node("node_norm") = (batches / maximum(of_nodes, kUnseen) / nodes).to(dtype);
  return data;
}

LoaderPlan saint_plan(Data data, const GraphSAINTOptions& options) {
  const SampledGraph graph("GraphSAINTRandomWalkSampler", data);
  require(data.num_nodes() > 0, graph.op, "the graph has no node");
  require(options.batch_size >= 1 && options.num_steps >= 1, graph.op,
          "batch_size and num_steps must be at least 1, got {} and {}", options.batch_size,
          options.num_steps);
  require(options.walk_length >= 0 && options.sample_coverage >= 0, graph.op,
          "walk_length and sample_coverage must not be negative, got {} and {}",
          options.walk_length, options.sample_coverage);
  const auto walk = [edges = data.edge_index, walks = options.batch_size,
                     length = options.walk_length](const Tensor& = {}) {
    return random_walk(edges, randint(edges.num_nodes(), {walks}, edges.device()), length);
  };
  if (options.sample_coverage > 0) {
    std::optional<ThreadGeneratorGuard> own_draws;
    if (options.seed) own_draws.emplace(*options.seed);
    data = with_norms(graph.op, data, options.sample_coverage, walk);
  }
  return {graph.op,
          options.num_steps,
          1,
          false,
          false,
          options.seed,
          options.num_workers,
          false,
          subgraph_maker(graph.op, data, options, walk)};
}

Batch graphs_around(const char* op, const Data& data, const Tensor& roots,
                    const Sample::Nodes& drawn) {
  const Tensor graphs = arange(roots.numel() + 1, roots.device());
  const Tensor first_keys = graphs * data.num_nodes();
  const Tensor keys = sort(drawn.batch * data.num_nodes() + drawn.n_id).values;
  const Induced part = induced_by(op, data.edge_index, keys);
  const Tensor ptr = freeze(searchsorted(keys, first_keys));
  Batch batch{part_of(data, part, roots, zeros_like(roots)), range_of_each(op, ptr), ptr,
              freeze(searchsorted(part.targets, ptr)),
              count_labels(data) > 0 ? graphs : zeros_like(graphs)};
  batch.node_index("root_n_id") = searchsorted(keys, first_keys.slice(0, 0, -1) + roots);
  return batch;
}

LoaderPlan shadow_plan(const Data& data, const ShaDowOptions& options) {
  const SampledGraph graph("ShaDowKHopSampler", data);
  const char* op = graph.op;
  require(options.depth >= 1 && options.depth <= 1024, op, "depth must be in [1, 1024], got {}",
          options.depth);
  require_graph_rows(op, data, 1);
  for (const Field& field : fields_of(data)) {
    require(field.kind != FieldKind::NodeIndex, op,
            "a node may be in several of its graphs, so it cannot carry {}", field.key());
  }
  const Tensor roots = options.node_idx.defined()
                           ? chosen_rows(op, options.node_idx, data.num_nodes(), graph.device)
                           : arange(data.num_nodes(), graph.device);
  const std::vector<int64_t> fanouts(options.depth, options.num_neighbors);
  const auto sampling = std::make_shared<const SamplingPlan>(
      graph, SamplingPlan::Options{fanouts, {}, options.replace, true, "", {}}, Tensor(),
      std::nullopt);
  const auto new_maker = [=, device = options.device.value_or(graph.device),
                          transform = options.transform] {
    return
        [=, sampler = std::make_shared<Sampler>(sampling)](const Tensor& positions, uint64_t seed) {
          const Tensor own = take_rows(roots, positions.to(roots.device()));
          const Sample sample = sampler->around_nodes(0, own, {}, seed);
          return transform(graphs_around(op, data, own, sample.nodes[0]).to(device));
        };
  };
  return {op,
          roots.numel(),
          options.batch_size,
          options.shuffle,
          options.drop_last,
          options.seed,
          options.num_workers,
          false,
          new_maker};
}

}  // namespace

RandomNodeLoader::RandomNodeLoader(const Data& data, const RandomNodeLoaderOptions& options)
    : Loader(parts_plan(data, options)) {}

GraphSAINTRandomWalkSampler::GraphSAINTRandomWalkSampler(const Data& data,
                                                         const GraphSAINTOptions& options)
    : Loader(saint_plan(data, options)) {}

ShaDowKHopSampler::ShaDowKHopSampler(const Data& data, const ShaDowOptions& options)
    : Loader(shadow_plan(data, options)) {}

}  // namespace gnn
