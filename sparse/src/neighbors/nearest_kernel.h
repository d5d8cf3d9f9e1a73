#pragma once

#include "gnn/internal/indexing/index_kernel.h"
#include "sparse/src/neighbors/kd_tree.h"

namespace gnn::detail {

/// A point, or the best that a node of the tree may hold. The square of a distance between floats
/// neither overflows nor vanishes in a double.
struct Neighbor {
  double squared_distance;
  int64_t id;

  GNN_HOST_DEVICE bool is_before(const Neighbor& other) const {
    return squared_distance < other.squared_distance ||
           (squared_distance == other.squared_distance && id < other.id);
  }
};

/// A heap of neighbours, with the farthest on top.
struct NeighborHeap {
  double* distances;
  int64_t* ids;

  GNN_HOST_DEVICE Neighbor at(int64_t slot) const { return {distances[slot], ids[slot]}; }
  GNN_HOST_DEVICE void put(int64_t slot, const Neighbor& neighbor) const {
    distances[slot] = neighbor.squared_distance;
    ids[slot] = neighbor.id;
  }

  GNN_HOST_DEVICE void push(int64_t size, const Neighbor& added) const {
    int64_t slot = size;
    for (; slot > 0 && at((slot - 1) / 2).is_before(added); slot = (slot - 1) / 2) {
      put(slot, at((slot - 1) / 2));
    }
    put(slot, added);
  }

  GNN_HOST_DEVICE void replace_top(int64_t size, const Neighbor& added) const {
    int64_t slot = 0;
    for (int64_t child = 1; child < size; child = 2 * slot + 1) {
      if (child + 1 < size && at(child).is_before(at(child + 1))) ++child;
      if (!added.is_before(at(child))) break;
      put(slot, at(child));
      slot = child;
    }
    put(slot, added);
  }

  GNN_HOST_DEVICE void sort(int64_t size) const {
    for (int64_t last = size - 1; last > 0; --last) {
      const Neighbor farthest = at(0);
      replace_top(last, at(last));
      put(last, farthest);
    }
  }
};

/// For each point of a KdForest, looks at the others of its graph that lie within the radius. With
/// no `offsets` it counts them, up to `most`. Otherwise it fills the point's range of `neighbors`
/// with the nearest, in order.
struct NearestKernel {
  int64_t count, dims;
  const int32_t* ids;
  const int32_t* roots;
  const double* points;
  const KdNode* nodes;
  const double* boxes;
  bool loop;
  double squared_radius;
  int64_t most;
  int64_t* counts = nullptr;
  const int64_t* offsets = nullptr;
  int64_t* neighbors = nullptr;
  double* distances = nullptr;

  GNN_HOST_DEVICE double squared_distance_to_box(const double* own, const double* low,
                                                 const double* high) const {
    double total = 0;
    for (int64_t d = 0; d < dims; ++d) {
      const double above_low = own[d] < low[d] ? low[d] : own[d];
      const double gap = smaller(above_low, high[d]) - own[d];
      total += gap * gap;
    }
    return total;
  }

  GNN_HOST_DEVICE double squared_distance(const double* own, const double* other) const {
    double total = 0;
    for (int64_t d = 0; d < dims; ++d) {
      const double gap = other[d] - own[d];
      total += gap * gap;
    }
    return total;
  }

  /// Calls `visit` with each neighbour of point `i` that is before `bound`, which it may tighten.
  template <class Visit>
  GNN_HOST_DEVICE void search(int64_t i, const Neighbor& bound, const Visit& visit) const {
    constexpr int kMaxLevels = 32;
    struct Waiting {
      double squared_distance;
      int32_t node, lowest_id;

      GNN_HOST_DEVICE Neighbor best() const { return {squared_distance, lowest_id}; }
    };
    const double* own = points + i * dims;
    const auto waiting = [&](int32_t node) {
      const double* low = boxes + 2 * dims * node;
      return Waiting{squared_distance_to_box(own, low, low + dims), node, nodes[node].lowest_id};
    };
    Waiting stack[kMaxLevels];
    stack[0] = waiting(roots[i]);
    for (int size = 1; size > 0;) {
      const Waiting next = stack[--size];
      if (!next.best().is_before(bound)) continue;
      const KdNode node = nodes[next.node];
      if (node.right != 0) {
        const Waiting left = waiting(next.node + 1), right = waiting(node.right);
        const bool is_left_nearer = left.best().is_before(right.best());
        stack[size++] = is_left_nearer ? right : left;
        stack[size++] = is_left_nearer ? left : right;
        continue;
      }
      for (int64_t j = node.begin; j < node.end; ++j) {
        const Neighbor other{squared_distance(own, points + j * dims), ids[j]};
        if (other.is_before(bound) && (loop || j != i)) visit(other);
      }
    }
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    // No point has an id below 0, so none at the radius itself comes before this.
    Neighbor bound{squared_radius, 0};
    int64_t found = 0;
    if (offsets == nullptr) {
      search(i, bound, [&](const Neighbor&) {
        if (++found >= most) bound.squared_distance = 0;
      });
      counts[ids[i]] = smaller(found, most);
      return;
    }
    const int64_t first = offsets[ids[i]], wanted = offsets[ids[i] + 1] - first;
    if (wanted == 0) return;
    const NeighborHeap heap{distances + first, neighbors + first};
    search(i, bound, [&](const Neighbor& other) {
      found < wanted ? heap.push(found++, other) : heap.replace_top(wanted, other);
      if (found == wanted) bound = heap.at(0);
    });
    heap.sort(wanted);
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
