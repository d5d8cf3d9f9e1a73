#pragma once

// Two ways to offer a target its nearest sources: a k-d tree, and tiles of products.

#include "sparse/src/neighbors/kd_tree.h"
#include "sparse/src/neighbors/neighbor_heap.h"

namespace gnn::detail {

/// What is done with the sources within the radius. With no `offsets` they are counted, up to
/// `most`. Otherwise the nearest fill the target's range of `neighbors`, in order.
struct Selection {
  bool skips_self;
  double squared_radius;
  int64_t most;
  /// Zeros at first: how many each target has found.
  int64_t* counts = nullptr;
  const int64_t* offsets = nullptr;
  int64_t* neighbors = nullptr;
  double* distances = nullptr;
};

/// One target's part of a Selection. It can be left, and taken up again.
class Collector {
 public:
  GNN_HOST_DEVICE Collector(const Selection& selection, int64_t target)
      : self_(selection.skips_self ? target : -1),
        wanted_(selection.most),
        found_(selection.counts[target]),
        count_(selection.counts + target),
        // No point has an id below 0, so none at the radius itself comes before this.
        bound_{selection.squared_radius, 0} {
    if (selection.offsets != nullptr) {
      const int64_t first = selection.offsets[target];
      wanted_ = selection.offsets[target + 1] - first;
      kept_ = {selection.distances + first, selection.neighbors + first};
    }
    if (found_ == wanted_) tighten();
  }

  /// Only what is before this is of any use.
  GNN_HOST_DEVICE const Neighbor& bound() const { return bound_; }
  GNN_HOST_DEVICE int64_t missing() const { return wanted_ - found_; }

  GNN_HOST_DEVICE void offer(const Neighbor& other) {
    if (!other.is_before(bound_) || other.id == self_) return;
    if (kept_.ids == nullptr) {
      ++found_;
    } else if (is_short()) {
      kept_.insert(found_ < wanted_ ? found_++ : wanted_ - 1, other);
    } else {
      found_ < wanted_ ? kept_.push(found_++, other) : kept_.replace_top(wanted_, other);
    }
    if (found_ == wanted_) tighten();
  }

  GNN_HOST_DEVICE void leave(bool is_done) const {
    *count_ = found_;
    if (is_done && kept_.ids != nullptr && !is_short()) kept_.sort(wanted_);
  }

 private:
  /// A short range is kept in order, and a long one as a heap.
  GNN_HOST_DEVICE bool is_short() const { return wanted_ <= 64; }

  GNN_HOST_DEVICE void tighten() {
    const bool needs_no_more = kept_.ids == nullptr || wanted_ == 0;
    bound_ = needs_no_more ? Neighbor{-1, 0} : kept_.at(is_short() ? wanted_ - 1 : 0);
  }

  int64_t self_, wanted_, found_;
  int64_t* count_;
  Neighbor bound_;
  NeighborHeap kept_ = {nullptr, nullptr};
};

/// Walks through the tree of each target's graph, the nearer half first.
struct TreeSearchKernel {
  Selection selection;
  int64_t count, dims;
  /// The targets' coordinates and graphs, and the order in which to take them, or null.
  const double* targets;
  const int64_t* graphs;
  const int32_t* order;
  /// Those of a KdForest.
  const int32_t *ids, *roots;
  const double* points;
  const KdNode* nodes;
  const double* boxes;

  GNN_HOST_DEVICE static double squared_distance_to_box(const double* own, const double* low,
                                                        int64_t width) {
    double total = 0;
    for (int64_t d = 0; d < width; ++d) {
      const double above_low = own[d] < low[d] ? low[d] : own[d];
      const double gap = smaller(above_low, low[width + d]) - own[d];
      total += rounded_product(gap, gap);
    }
    return total;
  }

  /// `Dims` is `dims`, or 0 for any.
  template <int Dims>
  GNN_HOST_DEVICE void search(int64_t i) const {
    constexpr int kMaxLevels = 32;
    struct Waiting {
      double squared_distance;
      int32_t node, lowest_id;

      GNN_HOST_DEVICE Neighbor best() const { return {squared_distance, lowest_id}; }
    };
    const int64_t width = Dims > 0 ? Dims : dims, target = order != nullptr ? order[i] : i;
    const double* own = targets + target * width;
    const auto waiting = [&](int32_t node) {
      return Waiting{squared_distance_to_box(own, boxes + 2 * width * node, width), node,
                     nodes[node].lowest_id};
    };
    const int32_t root = roots[graphs[target]];
    if (root < 0) return;
    Collector collector(selection, target);
    Waiting stack[kMaxLevels];
    stack[0] = waiting(root);
    for (int size = 1; size > 0;) {
      const Waiting next = stack[--size];
      if (!next.best().is_before(collector.bound())) continue;
      const KdNode node = nodes[next.node];
      if (node.right != 0) {
        const Waiting left = waiting(next.node + 1), right = waiting(node.right);
        const bool is_left_nearer = left.best().is_before(right.best());
        stack[size++] = is_left_nearer ? right : left;
        stack[size++] = is_left_nearer ? left : right;
        continue;
      }
      for (int64_t j = node.begin; j < node.end; ++j) {
        collector.offer({squared_distance(own, points + j * width, width), ids[j]});
      }
    }
    collector.leave(true);
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const { dims == 3 ? search<3>(i) : search<0>(i); }

  void run_cpu() const;
  void run_cuda() const;
};

/// Takes a tile of scores from an fp32 product. A score, plus the target's floor, is never above
/// the pair's squared distance times `scale`. So most pairs are passed over, and the rest are
/// measured exactly.
struct ScoreTileKernel {
  Selection selection;
  int64_t dims;
  const double *sources, *targets;
  const int64_t *graphs, *source_ptr;
  const double* floors;
  double scale;

  int64_t first_source = 0, source_count = 0, first_target = 0, count = 0;
  /// The CPU has a row for each target, and a GPU one for each source.
  const float* scores = nullptr;

  /// The tile's sources of this target's graph.
  GNN_HOST_DEVICE int64_t begin_for(int64_t target) const {
    const int64_t begin = source_ptr[graphs[target]];
    return begin > first_source ? begin : first_source;
  }
  GNN_HOST_DEVICE int64_t end_for(int64_t target) const {
    return smaller(source_ptr[graphs[target] + 1], first_source + source_count);
  }
  GNN_HOST_DEVICE bool is_last_for(int64_t target) const {
    return end_for(target) == source_ptr[graphs[target] + 1];
  }

  GNN_HOST_DEVICE double highest_score(const Collector& collector, int64_t target) const {
    const double bound = collector.bound().squared_distance;
    return bound < 0 ? -1e30 : smaller(bound * scale - floors[target], 1e30);
  }

  GNN_HOST_DEVICE void measure(Collector& collector, int64_t target, int64_t source) const {
    collector.offer(
        {squared_distance(targets + target * dims, sources + source * dims, dims), source});
  }

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    const int64_t target = first_target + i, begin = begin_for(target), end = end_for(target);
    if (begin >= end) return;
    Collector collector(selection, target);
    double highest = highest_score(collector, target);
    for (int64_t source = begin; source < end; ++source) {
      if (scores[(source - first_source) * count + i] > highest) continue;
      measure(collector, target, source);
      highest = highest_score(collector, target);
    }
    collector.leave(is_last_for(target));
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
