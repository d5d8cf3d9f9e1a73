#include <gnn/data/neighbor_loader.h>

#include <numeric>

#include "sparse/src/edge_values.h"

namespace gnn {

using namespace detail;

EdgeIndex SampledBatch::layer_edges(int layer) const {
  const int64_t hops = std::ssize(num_sampled_edges) - layer;
  GNN_CHECK(layer >= 0 && hops > 0, "layer_edges", "{} hops were sampled, so there is no layer {}",
            num_sampled_edges.size(), layer);
  const auto total = [](const std::vector<int64_t>& counts, int64_t first) {
    return std::accumulate(counts.begin(), counts.begin() + first, int64_t{0});
  };
  const int64_t edges = total(num_sampled_edges, hops);
  return edges_between(edge_index.source().slice(0, 0, edges),
                       edge_index.target().slice(0, 0, edges), total(num_sampled_nodes, hops + 1),
                       total(num_sampled_nodes, hops));
}

SampledBatch SampledBatch::to(Device device) const {
  SampledBatch moved = *this;
  static_cast<Data&>(moved) = Data::to(device);
  for (Tensor* field :
       {&moved.n_id, &moved.e_id, &moved.input_id, &moved.edge_label_index, &moved.edge_label}) {
    if (field->defined()) *field = field->to(device);
  }
  return moved;
}

SampledBatch SampledBatch::to(DType dtype) const {
  SampledBatch cast = *this;
  static_cast<Data&>(cast) = Data::to(dtype);
  return cast;
}

}  // namespace gnn
