#include "datasets/src/plain_graph.h"

#include <gnn/data/data.h>

#include <algorithm>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {
namespace {

Tensor edge_tensor(const Adjacency& edges) {
  const int64_t count = std::ssize(edges.sources);
  const Tensor ends = empty({2, count}, DType::Int64);
  int64_t* const sources = address<int64_t>(ends);
  int64_t* const targets = sources + count;
  parallel_for(edges.num_nodes(), kRowsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) {
      for (int64_t edge = edges.row_starts[node]; edge < edges.row_starts[node + 1]; ++edge) {
        sources[edge] = edges.sources[edge];
        targets[edge] = node;
      }
    }
  });
  return freeze(ends);  // so that EdgeIndex needs no copy
}

}  // namespace

std::vector<bool> range_mask(int64_t size, int64_t begin, int64_t end) {
  std::vector<bool> mask(size);
  std::fill(mask.begin() + begin, mask.begin() + end, true);
  return mask;
}

Data to_data(PlainGraph graph) {
  const int64_t num_nodes = graph.edges.num_nodes();
  const Tensor ends = edge_tensor(graph.edges);
  graph.edges = {};  // lowers the peak of memory

  Data data;
  data.edge_index = EdgeIndex(ends, num_nodes);
  if (!graph.features.empty()) data.x = tensor(graph.features, {num_nodes, graph.num_features});
  data.y = tensor(graph.labels);
  if (!graph.train_mask.empty()) data.train_mask = tensor(graph.train_mask);
  if (!graph.val_mask.empty()) data.val_mask = tensor(graph.val_mask);
  if (!graph.test_mask.empty()) data.test_mask = tensor(graph.test_mask);
  return data;
}

}  // namespace gnn::detail
