#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/undirected.h>

#include "data/internal/times.h"
#include "data/src/links/labels.h"
#include "data/src/loaders/sampler.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn {

using namespace detail;

namespace {

constexpr const char* kNodeLoader = "NeighborLoader";
constexpr const char* kLinkLoader = "LinkNeighborLoader";

using GraphPtr = std::shared_ptr<const SampledGraph>;

/// Batch `positions` of a loader's inputs, on the device of the graph's edges.
using SampleInputs = std::function<SampledBatch(Sampler&, const Tensor& positions, uint64_t seed)>;

/// Empty unless the loader samples by time.
std::string time_attr_of(const std::string& given, const Tensor& input_times) {
  return given.empty() && input_times.defined() ? "time" : given;
}

SampledBatch transformed(const char* op, const Transform& transform, SampledBatch batch) {
  if (!transform.defined()) return batch;
  Data changed = transform(batch);
  GNN_CHECK(changed.num_nodes() == batch.num_nodes(), op,
            "a transform must keep the nodes of a sample, and this one made {} of {}",
            changed.num_nodes(), batch.num_nodes());
  if (!changed.edge_index.adjacency().is_same(batch.edge_index.adjacency())) {
    batch.e_id = {};
    batch.num_sampled_edges.clear();
  }
  static_cast<Data&>(batch) = std::move(changed);
  return batch;
}

template <class Options>
LoaderPlan plan_of(const SampledGraph& graph, const Options& options, int64_t inputs,
                   const Tensor& times, std::optional<size_t> links, const SampleInputs& sample) {
  const auto sampling = std::make_shared<const SamplingPlan>(
      graph,
      SamplingPlan::Options{options.num_neighbors, options.num_neighbors_of, options.replace,
                            options.disjoint, time_attr_of(options.time_attr, times),
                            options.temporal_strategy},
      times, links);
  const Device device = options.device.value_or(graph.device);
  GNN_CHECK(!graph.typed || !options.transform.defined(), graph.op,
            "a transform takes a plain graph, and this one is typed");
  const auto new_maker = [=, op = graph.op, transform = options.transform] {
    const auto sampler = std::make_shared<Sampler>(sampling);
    return [=](const Tensor& positions, uint64_t seed) {
      return transformed(op, transform,
                         sample(*sampler, positions.to(sampling->device), seed).to(device));
    };
  };
  return {graph.op,          inputs,       options.batch_size,  options.shuffle,
          options.drop_last, options.seed, options.num_workers, options.distributed,
          new_maker};
}

Tensor seed_times(const SampledGraph& graph, const SampledGraph::Nodes& nodes, const Tensor& seeds,
                  const NeighborLoaderOptions& options) {
  if (options.input_time.defined() || options.time_attr.empty())
    return checked_times(graph.op, "input_time", options.input_time, seeds.numel(), graph.device);
  const Tensor times =
      times_of(graph.op, nodes.store, Owner::Node, options.time_attr, nodes.count, graph.device);
  GNN_CHECK(times.defined(), graph.op, "the seeds have no node attribute '{}'; give input_time",
            options.time_attr);
  return take_rows(times, seeds);
}

LoaderPlan node_plan(const GraphPtr& graph, const NeighborLoaderOptions& options) {
  const size_t type = graph->node_type(options.input_type);
  const int64_t nodes = graph->nodes[type].count;
  const Device device = graph->device;
  const Tensor& given = options.input_nodes;
  const bool is_mask = given.defined() && given.dtype() == DType::Bool;
  GNN_CHECK(!is_mask || given.shape() == Shape{nodes}, kNodeLoader,
            "the mask input_nodes, {}, needs an element for each of the {} nodes", describe(given),
            nodes);
  const Tensor seeds = !given.defined() ? arange(nodes, device)
                       : is_mask        ? mask_to_index(given.to(device))
                                        : Groups::of(kNodeLoader, given.to(device), nodes)->index();
  const Tensor times = seed_times(*graph, graph->nodes[type], seeds, options);
  const auto sample = [=](Sampler& sampler, const Tensor& positions, uint64_t seed) {
    const Tensor own_times = times.defined() ? take_rows(times, positions) : times;
    return graph->batch_of(sampler.around_nodes(type, take_rows(seeds, positions), own_times, seed),
                           {type, positions});
  };
  return plan_of(*graph, options, seeds.numel(), times, {}, sample);
}

/// Without links of their own, the options take those that a split gave the graph.
LinkNeighborLoaderOptions with_links_of(const LinkData& store, LinkNeighborLoaderOptions options) {
  if (options.edge_label_index.defined() || !store.edge_label_index.defined()) return options;
  options.edge_label_index = store.edge_label_index;
  if (!options.time_attr.empty() && !options.edge_label_time.defined())
    options.edge_label_time = store.edge_label_time;
  if (options.edge_label.defined() || !store.edge_label.defined()) return options;
  options.edge_label = store.edge_label;
  GNN_CHECK(options.neg_sampling_ratio == 0 || !any(store.edge_label == 0).item<bool>(),
            kLinkLoader,
            "the graph's links have negatives already, with the label 0; split it with "
            "add_negative_train_samples off, or leave neg_sampling_ratio at 0");
  return options;
}

/// Undefined stands for ones.
Tensor given_labels(const LinkNeighborLoaderOptions& options, const EdgeIndex& links) {
  const Tensor& labels = options.edge_label;
  if (!labels.defined()) return {};
  GNN_CHECK(labels.dim() > 0 && labels.size(0) == links.num_edges(), kLinkLoader,
            "edge_label, {}, needs a row for each of the {} links", describe(labels),
            links.num_edges());
  return link_labels(labels.to(links.device()), options.neg_sampling_ratio);
}

Tensor link_times(const Data& store, const EdgeIndex& links,
                  const LinkNeighborLoaderOptions& options) {
  const int64_t count = links.num_edges();
  if (options.edge_label_time.defined() || options.time_attr.empty())
    return checked_times(kLinkLoader, "edge_label_time", options.edge_label_time, count,
                         links.device());
  GNN_CHECK(!options.edge_label_index.defined() && store.has(Owner::Edge, options.time_attr),
            kLinkLoader, "sampling by time needs edge_label_time, a time for each link");
  return times_of(kLinkLoader, store, Owner::Edge, options.time_attr, count, links.device());
}

std::shared_ptr<const NegativePairs> negatives_of(const SampledGraph::Edges& relation,
                                                  const EdgeIndex& links) {
  const EdgeIndex& edges = relation.store.edge_index;
  const bool bipartite = relation.source != relation.target;
  std::vector<EdgeIndex> known = {edges};
  if (!links.adjacency().is_same(edges.adjacency())) {
    known.push_back(links);
    if (!bipartite && is_undirected(edges)) known.push_back(links.reversed());
  }
  auto negatives = std::make_shared<const NegativePairs>(known, bipartite);
  if (links.num_edges() > 0) negatives->require_any(kLinkLoader);
  return negatives;
}

LoaderPlan link_plan(const GraphPtr& graph, const LinkNeighborLoaderOptions& given) {
  const size_t type = graph->relation(given.edge_type, "edge_type");
  const SampledGraph::Edges& relation = graph->relations[type];
  const LinkNeighborLoaderOptions options =
      graph->typed ? with_links_of((*graph->typed)[relation.name], given) : given;
  const double ratio = options.neg_sampling_ratio;
  require_ratio(kLinkLoader, ratio);
  const EdgeIndex& edges = relation.store.edge_index;
  const EdgeIndex links = options.edge_label_index.defined()
                              ? EdgeIndex(options.edge_label_index.to(graph->device),
                                          edges.num_sources(), edges.num_targets())
                              : edges;
  const Tensor labels = given_labels(options, links);
  const Tensor times = link_times(relation.store, links, options);
  const auto negatives = ratio > 0 ? negatives_of(relation, links) : nullptr;
  const bool same_source = options.same_source;
  const auto sample = [=](Sampler& sampler, const Tensor& positions, uint64_t seed) {
    LabelledLinks chosen(links, labels, times, positions);
    if (negatives)
      chosen.add_negatives(kLinkLoader, *negatives, ratio, same_source, key_of_seed(seed));
    return graph->batch_of(sampler.around_links(type, chosen.ends, chosen.times, seed),
                           {type, positions, chosen.labels, chosen.times});
  };
  return plan_of(*graph, options, links.num_edges(), times, type, sample);
}

}  // namespace

NeighborLoader::NeighborLoader(const Data& data, const NeighborLoaderOptions& options)
    : Loader(node_plan(std::make_shared<SampledGraph>(kNodeLoader, data), options)) {}

NeighborLoader::NeighborLoader(const HeteroData& data, const NeighborLoaderOptions& options)
    : Loader(node_plan(std::make_shared<SampledGraph>(kNodeLoader, data), options)) {}

LinkNeighborLoader::LinkNeighborLoader(const Data& data, const LinkNeighborLoaderOptions& options)
    : Loader(link_plan(std::make_shared<SampledGraph>(kLinkLoader, data), options)) {}

LinkNeighborLoader::LinkNeighborLoader(const HeteroData& data,
                                       const LinkNeighborLoaderOptions& options)
    : Loader(link_plan(std::make_shared<SampledGraph>(kLinkLoader, data), options)) {}

LinkNeighborLoaderOptions LinkNeighborLoader::with_links(const LinkData& data,
                                                         const LinkNeighborLoaderOptions& options) {
  return with_links_of(data, options);
}

}  // namespace gnn
