#include "data/internal/fields.h"
#include "datasets/src/partition/weighted_graph.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {

using namespace detail;

Tensor partition_nodes(const Data& graph, const PartitionOptions& options) {
  constexpr std::string_view kOp = "partition_nodes";
  GNN_CHECK(graph.edge_index.defined(), kOp, "the graph has no edge_index");
  require_consistent(kOp, graph);
  const int64_t nodes = graph.num_nodes();
  require_cuttable(kOp, nodes, options);
  const EdgeIndex edges = graph.edge_index.to(Device::cpu());
  const std::span<const int64_t> sources(address<int64_t>(edges.source()), edges.num_edges());
  const std::span<const int64_t> targets(address<int64_t>(edges.target()), edges.num_edges());
  std::vector<Load> loads(nodes, {1, 0, 0});
  for (const int64_t target : targets) ++loads[target][1];
  if (graph.train_mask.defined() && graph.train_mask.shape() == Shape{nodes}) {
    const std::vector<bool> is_training = graph.train_mask.to_vector<bool>();
    for (int64_t node = 0; node < nodes; ++node) loads[node][2] = is_training[node] ? 1 : 0;
  }
  return tensor(cut_with_metis(sources, targets, loads, options)).to(DType::Int64);
}

PartitionSummary::Part PartitionSummary::total() const {
  Part all;
  for (const Part& part : parts) {
    for (int64_t Part::*count :
         {&Part::nodes, &Part::edges, &Part::train_nodes, &Part::cut_edges, &Part::halo}) {
      all.*count += part.*count;
    }
  }
  return all;
}

}  // namespace gnn
