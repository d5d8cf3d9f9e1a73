#include "sparse/src/neighbors/kd_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gnn::detail {

KdForest::KdForest(std::span<const double> pos, int64_t dimensions,
                   std::span<const int32_t> graph_ptr)
    : dims(dimensions), ids(graph_ptr.back()), points(pos.size()) {
  std::iota(ids.begin(), ids.end(), 0);
  for (size_t graph = 0; graph + 1 < graph_ptr.size(); ++graph) {
    roots.resize(graph_ptr[graph + 1], add_tree(pos, graph_ptr[graph], graph_ptr[graph + 1]));
  }
  for (size_t i = 0; i < ids.size(); ++i) {
    std::copy_n(pos.data() + ids[i] * dims, dims, points.data() + i * dims);
  }
}

int32_t KdForest::add_tree(std::span<const double> pos, int32_t begin, int32_t end) {
  constexpr int32_t kLeafPoints = 16;
  const std::span own(ids.data() + begin, end - begin);
  const auto node = static_cast<int32_t>(nodes.size());
  nodes.push_back({begin, end, 0, std::ranges::min(own)});
  boxes.insert(boxes.end(), dims, INFINITY);
  boxes.insert(boxes.end(), dims, -INFINITY);
  double* low = boxes.data() + 2 * dims * node;
  double* high = low + dims;
  for (const int32_t id : own) {
    for (int64_t d = 0; d < dims; ++d) {
      low[d] = std::min(low[d], pos[id * dims + d]);
      high[d] = std::max(high[d], pos[id * dims + d]);
    }
  }
  if (end - begin <= kLeafPoints || dims == 0) return node;

  int64_t widest = 0;
  for (int64_t d = 1; d < dims; ++d) {
    if (high[d] - low[d] > high[widest] - low[widest]) widest = d;
  }
  const int32_t half = (end - begin) / 2;
  std::ranges::nth_element(own, own.begin() + half, {},
                           [&](int32_t id) { return std::pair(pos[id * dims + widest], id); });
  add_tree(pos, begin, begin + half);
  const int32_t right = add_tree(pos, begin + half, end);
  nodes[node].right = right;
  return node;
}

}  // namespace gnn::detail
