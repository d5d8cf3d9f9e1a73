#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "data/src/loaders/negative_pairs.h"
#include "data/src/loaders/sampler.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn {

using namespace detail;

namespace {

constexpr const char* kNodeLoader = "NeighborLoader";
constexpr const char* kLinkLoader = "LinkNeighborLoader";

/// Batch `positions` of a loader's inputs, on the device of the graph's edges.
using SampleInputs = std::function<SampledBatch(Sampler&, const Tensor& positions, uint64_t seed)>;

template <class Options>
LoaderPlan plan_of(const char* op, const Data& data, int64_t inputs, const Options& options,
                   const SampleInputs& sample) {
  const Device device = options.device.value_or(data.edge_index.device());
  const auto new_maker = [=] {
    const auto sampler =
        std::make_shared<Sampler>(op, data, options.num_neighbors, options.replace);
    return [=](const Tensor& positions, uint64_t seed) {
      const Tensor input_id = positions.to(data.edge_index.device());
      SampledBatch batch = sample(*sampler, input_id, seed);
      batch.input_id = input_id;
      return batch.to(device);
    };
  };
  return {op,
          inputs,
          options.batch_size,
          options.shuffle,
          options.drop_last,
          options.seed,
          options.num_workers,
          options.distributed,
          new_maker};
}

LoaderPlan node_plan(const Data& data, const NeighborLoaderOptions& options) {
  Sampler::prepare(kNodeLoader, data, options.num_neighbors);
  const Device device = data.edge_index.device();
  const Tensor& given = options.input_nodes;
  const bool is_mask = given.defined() && given.dtype() == DType::Bool;
  GNN_CHECK(!is_mask || given.shape() == Shape{data.num_nodes()}, kNodeLoader,
            "the mask input_nodes, {}, needs an element for each of the {} nodes", describe(given),
            data.num_nodes());
  const Tensor seeds = !given.defined() ? arange(data.num_nodes(), device)
                       : is_mask
                           ? mask_to_index(given.to(device))
                           : Groups::of(kNodeLoader, given.to(device), data.num_nodes())->index();
  const auto sample = [seeds](Sampler& sampler, const Tensor& positions, uint64_t seed) {
    return sampler.around_nodes(take_rows(seeds, positions), seed);
  };
  return plan_of(kNodeLoader, data, seeds.numel(), options, sample);
}

/// Undefined stands for ones.
Tensor link_labels(const LinkNeighborLoaderOptions& options, const EdgeIndex& links) {
  if (!options.edge_label.defined()) return {};
  Tensor labels = options.edge_label.detach().to(links.device()).contiguous();
  GNN_CHECK(labels.dim() > 0 && labels.size(0) == links.num_edges(), kLinkLoader,
            "edge_label, {}, needs a row for each of the {} links", describe(labels),
            links.num_edges());
  const bool needs_room_for_negatives =
      options.neg_sampling_ratio > 0 && labels.numel() > 0 && amin(labels).item() == 0;
  return needs_room_for_negatives ? labels + 1 : labels;
}

LoaderPlan link_plan(const Data& data, const LinkNeighborLoaderOptions& options) {
  Sampler::prepare(kLinkLoader, data, options.num_neighbors);
  const double ratio = options.neg_sampling_ratio;
  GNN_CHECK(ratio >= 0 && ratio <= kMaxIndex, kLinkLoader,
            "neg_sampling_ratio must be in [0, 2^31), got {}", ratio);
  const Device device = data.edge_index.device();
  const EdgeIndex links = options.edge_label_index.defined()
                              ? EdgeIndex(options.edge_label_index.to(device), data.num_nodes())
                              : data.edge_index;
  const Tensor labels = link_labels(options, links);
  const auto non_edges =
      ratio > 0 ? std::make_shared<NegativePairs>(kLinkLoader, data.edge_index, links) : nullptr;
  const auto sample = [=](Sampler& sampler, const Tensor& positions, uint64_t seed) {
    const auto negatives =
        static_cast<int64_t>(std::ceil(ratio * static_cast<double>(positions.numel())));
    const Tensor ends =
        stack({take_rows(links.source(), positions), take_rows(links.target(), positions)});
    SampledBatch batch = sampler.around_links(
        non_edges ? cat({ends, non_edges->draw(negatives, seed).to(device)}, 1) : ends, seed);
    const Tensor given = labels.defined() ? take_rows(labels, positions)
                                          : ones(positions.shape(), DType::Float32, device);
    batch.edge_label =
        cat({given, zeros(with_rows(given.shape(), negatives), given.dtype(), device)});
    return batch;
  };
  return plan_of(kLinkLoader, data, links.num_edges(), options, sample);
}

}  // namespace

NeighborLoader::NeighborLoader(const Data& data, const NeighborLoaderOptions& options)
    : Loader(node_plan(data, options)) {}

LinkNeighborLoader::LinkNeighborLoader(const Data& data, const LinkNeighborLoaderOptions& options)
    : Loader(link_plan(data, options)) {}

}  // namespace gnn
