#include "sparse/src/neighbors/kd_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gnn/internal/backend/parallel.h"

namespace gnn::detail {

// The shape of a tree follows from its count of points, so the nodes of a level split side by side.
KdForest::KdForest(const double* pos, int64_t dimensions, std::span<const int64_t> graph_ptr)
    : dims(dimensions), ids(graph_ptr.back()), points(ids.size() * dims) {
  std::iota(ids.begin(), ids.end(), 0);
  for (size_t graph = 0; graph + 1 < graph_ptr.size(); ++graph) {
    const auto begin = static_cast<int32_t>(graph_ptr[graph]),
               end = static_cast<int32_t>(graph_ptr[graph + 1]);
    roots.push_back(begin < end ? lay_out(begin, end, 0) : -1);
  }
  boxes.resize(2 * dims * nodes.size());
  std::vector<Keyed> room(ids.size());
  for (const std::vector<int32_t>& level : levels_) {
    const KdNode& first = nodes[level[0]];
    parallel_tasks(std::ssize(level), items_per_task((first.end - first.begin) * dims),
                   [&](int64_t i, int) { split(pos, level[i], room.data()); });
  }
  parallel_each(std::ssize(ids), [&](int64_t i) {
    std::copy_n(pos + ids[i] * dims, dims, points.data() + i * dims);
  });
}

int32_t KdForest::lay_out(int32_t begin, int32_t end, size_t level) {
  constexpr int32_t kLeafPoints = 32;
  const auto node = static_cast<int32_t>(nodes.size());
  nodes.push_back({begin, end, 0, 0});
  if (levels_.size() == level) levels_.emplace_back();
  levels_[level].push_back(node);
  if (end - begin <= kLeafPoints || dims == 0) return node;
  const int32_t middle = begin + (end - begin) / 2;
  lay_out(begin, middle, level + 1);
  const int32_t right = lay_out(middle, end, level + 1);
  nodes[node].right = right;
  return node;
}

void KdForest::split(const double* pos, int32_t node, Keyed* room) {
  const auto [begin, end, right, unset] = nodes[node];
  const std::span own(ids.data() + begin, end - begin);
  nodes[node].lowest_id = std::ranges::min(own);
  double* low = boxes.data() + 2 * dims * node;
  double* high = low + dims;
  int64_t widest = 0;
  for (int64_t d = 0; d < dims; ++d) {
    double least = INFINITY, most = -INFINITY;
    for (const int32_t id : own) {
      least = std::min(least, pos[id * dims + d]);
      most = std::max(most, pos[id * dims + d]);
    }
    low[d] = least;
    high[d] = most;
    if (most - least > high[widest] - low[widest]) widest = d;
  }
  if (right == 0) return;

  for (int32_t i = begin; i < end; ++i) room[i] = {pos[ids[i] * dims + widest], ids[i]};
  std::nth_element(
      room + begin, room + nodes[right].begin, room + end, [](const Keyed& a, const Keyed& b) {
        return a.coordinate < b.coordinate || (a.coordinate == b.coordinate && a.id < b.id);
      });
  for (int32_t i = begin; i < end; ++i) ids[i] = room[i].id;
}

}  // namespace gnn::detail
