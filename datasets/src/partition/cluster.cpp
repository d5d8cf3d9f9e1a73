#include <gnn/datasets/cluster.h>
#include <gnn/ops/factories.h>

#include <unordered_map>

#include "data/internal/fields.h"
#include "datasets/internal/part_rows.h"
#include "datasets/src/partition/weighted_graph.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn {

using namespace detail;

struct ClusterData::Clusters {
  Data data;
  Tensor part_of_node;
  GraphCut cut;
};

ClusterData::ClusterData(const Data& data, const PartitionOptions& options)
    : ClusterData(data, partition_nodes(data, options)) {}

ClusterData::ClusterData(const Data& data, const Tensor& part_of_node) {
  constexpr std::string_view kOp = "ClusterData";
  GNN_CHECK(data.edge_index.defined(), kOp, "the graph has no edge_index");
  require_consistent(kOp, data);
  require_node_indices(kOp, data);
  const int64_t nodes = data.num_nodes();
  GNN_CHECK(count_labels(data) <= 1 || count_labels(data) == nodes, kOp,
            "y and the masks need one row, or one for each of the {} nodes, and have {}", nodes,
            count_labels(data));
  GNN_CHECK(part_of_node.defined() && part_of_node.shape() == Shape{nodes}, kOp,
            "needs a part for each of the {} nodes, got {}", nodes, describe(part_of_node));
  const Tensor parts = Groups::of(kOp, part_of_node.to(Device::cpu()), kMaxParts)->index();
  clusters_ = std::make_shared<const Clusters>(Clusters{
      data, parts, GraphCut(data.edge_index.to(Device::cpu()), parts, size_covering(parts))});
}

int64_t ClusterData::size() const { return std::ssize(clusters_->cut.nodes.starts) - 1; }
const Tensor& ClusterData::part_of_node() const { return clusters_->part_of_node; }
ClusterBatch ClusterData::operator[](int64_t part) const { return (*this)[tensor({part})]; }

ClusterBatch ClusterData::operator[](const Tensor& parts) const {
  const Data& data = clusters_->data;
  const GraphCut& cut = clusters_->cut;
  const auto chosen = chosen_rows("ClusterData", parts, size(), Device::cpu()).to_vector<int64_t>();
  // From a place in the graph to a number in the batch, for each part.
  std::unordered_map<int64_t, int64_t> shifts;
  std::vector<int64_t> nodes, edges, sources, targets;
  for (const int64_t part : chosen) {
    GNN_CHECK(shifts.emplace(part, std::ssize(nodes) - cut.nodes.starts[part]).second,
              "ClusterData", "part {} is named twice", part);
    std::ranges::copy(cut.nodes.of(part).to_vector<int64_t>(), std::back_inserter(nodes));
  }
  const int64_t* from = address<int64_t>(cut.edge_index.source());
  const int64_t* to = address<int64_t>(cut.edge_index.target());
  for (const int64_t part : chosen) {
    const int64_t own_shift = shifts.at(part);
    for (const int64_t edge : cut.edges.of(part).to_vector<int64_t>()) {
      const auto shift = shifts.find(cut.part_of[from[edge]]);
      if (shift == shifts.end()) continue;
      edges.push_back(edge);
      sources.push_back(cut.place_of[from[edge]] + shift->second);
      targets.push_back(cut.place_of[to[edge]] + own_shift);
    }
  }
  const Device device = data.edge_index.device();
  const Tensor n_id = tensor(nodes), e_id = tensor(edges);
  const Tensor labels = count_labels(data) == data.num_nodes() ? n_id : Tensor();
  ClusterBatch batch{take_fields(data, {n_id, e_id, labels}), n_id.to(device), e_id.to(device)};
  sources.insert(sources.end(), targets.begin(), targets.end());
  batch.edge_index = EdgeIndex(tensor(sources, {2, e_id.numel()}), n_id.numel()).to(device);
  return batch;
}

ClusterLoader::ClusterLoader(const ClusterData& clusters, const ClusterLoaderOptions& options)
    : Loader(
          {"ClusterLoader", clusters.size(), options.batch_size, options.shuffle, options.drop_last,
           options.shuffle ? options.seed : 0, options.num_workers,
           /*distributed=*/false, [clusters, wanted = options.device] {
             return [=](const Tensor& parts, uint64_t) {
               const ClusterBatch batch = clusters[parts];
               const Device device = wanted.value_or(batch.edge_index.device());
               return ClusterBatch{batch.to(device), batch.n_id.to(device), batch.e_id.to(device)};
             };
           }}) {}

}  // namespace gnn
