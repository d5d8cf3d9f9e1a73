#include "data/src/sampler.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include "data/src/fields.h"
#include "data/src/sampler_kernel.h"
#include "gnn/src/backend/dispatch.h"
#include "gnn/src/ops/copy.h"
#include "sparse/src/edge_values.h"
#include "sparse/src/gather.h"
#include "sparse/src/ranges.h"

namespace gnn::detail {
namespace {

constexpr int32_t kUnseen = kLargestIndex;

}  // namespace

void Sampler::prepare(const char* op, const Data& data, const std::vector<int64_t>& fanouts) {
  GNN_CHECK(data.edge_index.defined(), op, "the graph has no edge_index");
  require_consistent(op, data);
  const int64_t labels = count_labels(data);
  GNN_CHECK(labels == 0 || (labels == data.num_nodes() && (!data.y.defined() || data.y.dim() > 0)),
            op, "y and the masks need a row for each of the {} nodes, and have {}",
            data.num_nodes(), labels);
  GNN_CHECK(!fanouts.empty(), op, "num_neighbors needs a count for each hop, such as {{10, 10}}");
  for (const int64_t fanout : fanouts) {
    GNN_CHECK(fanout >= -1 && fanout <= kLargestIndex, op,
              "{} neighbours cannot be drawn; give a count below 2^31, or -1 for all", fanout);
  }
  sorted_columns(data.edge_index.adjacency());
}

Sampler::Sampler(const char* op, const Data& data, std::vector<int64_t> fanouts, bool replace)
    : op_(op),
      data_(data),
      fanouts_(std::move(fanouts)),
      replace_(replace),
      device_(data.edge_index.device()),
      numbers_(full({data.num_nodes()}, kUnseen, DType::Int32, device_)) {}

void Sampler::claim(const Tensor& nodes, int64_t first) {
  GNN_CHECK(first + nodes.numel() < kUnseen, op_,
            "a batch is past the limit of 2^31 - 1 nodes and edges; draw fewer neighbours");
  run(device_, ClaimNodesKernel{address<int32_t>(nodes), nodes.numel(), static_cast<int32_t>(first),
                                address<int32_t>(numbers_)});
}

void Sampler::set_numbers(const Tensor& nodes, int32_t first, int32_t step) {
  run(device_, NumberNodesKernel{address<int64_t>(nodes), nodes.numel(), first, step,
                                 address<int32_t>(numbers_)});
}

Sampler::Numbered Sampler::number(const Tensor& nodes, int64_t first) {
  claim(nodes, first);
  const Tensor places = arange(first, first + nodes.numel(), 1, device_);
  const Tensor new_nodes =
      take_rows(nodes, mask_to_index(take_rows(numbers_, nodes) == places)).to(DType::Int64);
  set_numbers(new_nodes, static_cast<int32_t>(first), 1);
  return {take_rows(numbers_, nodes).to(DType::Int64), new_nodes};
}

SampledBatch Sampler::around_nodes(const Tensor& seeds, uint64_t random_seed) {
  claim(packed(seeds, DType::Int32), 0);
  return expand(packed(seeds, DType::Int64), random_seed);
}

SampledBatch Sampler::around_links(const Tensor& ends, uint64_t random_seed) {
  const Numbered seeds = number(packed(ends, DType::Int32).reshape({ends.numel()}), 0);
  SampledBatch batch = expand(seeds.new_nodes, random_seed);
  batch.edge_label_index = seeds.numbers.reshape(ends.shape());
  return batch;
}

SampledBatch Sampler::expand(const Tensor& seeds, uint64_t random_seed) {
  const SparsePattern& graph = data_.edge_index.adjacency();
  const Groups& incoming = *row_groups(graph);
  std::vector<Tensor> nodes = {seeds}, sources, targets, edges;
  int64_t numbered = seeds.numel();
  for (size_t h = 0; h < fanouts_.size(); ++h) {
    const Tensor frontier = nodes.back();
    const Hop hop{address<int32_t>(incoming.offsets()), address<int64_t>(frontier),
                  frontier.numel(), fanouts_[h], replace_};
    const Tensor counts = empty({hop.nodes}, DType::Int64, device_);
    run(device_, CountNeighborsKernel{hop, address<int64_t>(counts)});
    const Tensor starts = offsets_of(counts);
    targets.push_back(range_of_each(op_, starts) + (numbered - hop.nodes));
    const Tensor picked = empty(targets.back().shape(), DType::Int32, device_);
    run(device_, PickNeighborsKernel{hop, RandomKey{random_seed, h}, address<int64_t>(starts),
                                     address<int32_t>(picked)});
    edges.push_back(incoming.order().defined() ? take_rows(incoming.order(), picked) : picked);
    const Numbered reached = number(take_rows(sorted_columns(graph), picked), numbered);
    sources.push_back(reached.numbers);
    nodes.push_back(reached.new_nodes);
    numbered += reached.new_nodes.numel();
  }

  const Tensor n_id = cat(nodes);
  const Tensor e_id = cat(edges).to(DType::Int64);
  set_numbers(n_id, kUnseen, 0);
  SampledBatch batch{take_fields(data_, {n_id, e_id, n_id}), seeds.numel(), n_id, e_id};
  batch.edge_index = edges_between(cat(sources), cat(targets), numbered, numbered);
  for (const Tensor& part : nodes) batch.num_sampled_nodes.push_back(part.numel());
  for (const Tensor& part : edges) batch.num_sampled_edges.push_back(part.numel());
  return batch;
}

}  // namespace gnn::detail
