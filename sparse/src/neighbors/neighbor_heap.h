#pragma once

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// a * b, which a GPU does not fuse into the sum that follows. So both devices round alike, and
/// settle a tie alike.
GNN_HOST_DEVICE double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

GNN_HOST_DEVICE double squared_distance(const double* a, const double* b, int64_t dims) {
  double total = 0;
  for (int64_t d = 0; d < dims; ++d) total += rounded_product(b[d] - a[d], b[d] - a[d]);
  return total;
}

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

  /// For a range that is kept ascending, and not as a heap.
  GNN_HOST_DEVICE void insert(int64_t size, const Neighbor& added) const {
    int64_t slot = size;
    for (; slot > 0 && added.is_before(at(slot - 1)); --slot) put(slot, at(slot - 1));
    put(slot, added);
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

}  // namespace gnn::detail
