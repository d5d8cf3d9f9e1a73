#include "benchmarks/workloads/sampled_batches.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include <algorithm>
#include <span>

namespace gnn::bench {
namespace {

const std::vector<int64_t> kFanouts = {25, 10};

}  // namespace

NeighborLoader two_hop_loader(const Data& data, const Tensor& seeds, int workers) {
  return {data,
          {.num_neighbors = kFanouts,
           .input_nodes = seeds,
           .batch_size = kBatchSeeds,
           .shuffle = true,
           .num_workers = workers}};
}

void check_batch(const Data& data, const SampledBatch& batch) {
  const auto require = [](const Tensor& condition, const char* fault) {
    if (!all(condition).item<bool>()) throw Error(fmt::format("sampling: {}", fault));
  };
  const EdgeIndex& edges = batch.edge_index;
  require(batch.n_id[edges.source()] == data.edge_index.source()[batch.e_id], "a source is wrong");
  require(batch.n_id[edges.target()] == data.edge_index.target()[batch.e_id], "a target is wrong");
  require(Tensor(batch.x) == Tensor(data.x)[batch.n_id], "a feature is wrong");
  std::vector<int64_t> ids = batch.e_id.to_vector<int64_t>();
  std::ranges::sort(ids);
  require(tensor({std::ranges::adjacent_find(ids) == ids.end()}), "an edge repeats");

  const Tensor targets = data.edge_index.target().to(Device::cpu());
  const std::span sorted(targets.data<int64_t>(), targets.numel());
  std::vector<int64_t> due;
  for (const int64_t node : batch.n_id.to_vector<int64_t>()) {
    const int64_t place = std::ssize(due);
    const int64_t fanout = place < batch.batch_size                                ? kFanouts[0]
                           : place < batch.batch_size + batch.num_sampled_nodes[1] ? kFanouts[1]
                                                                                   : 0;
    due.push_back(std::min(fanout, std::ssize(std::ranges::equal_range(sorted, node))));
  }
  const Tensor drawn =
      scatter(ones_like(batch.e_id), edges.target(), {.dim_size = batch.num_nodes()});
  require(drawn.to(Device::cpu()) == tensor(due), "a node has the wrong number of edges");
}

}  // namespace gnn::bench
