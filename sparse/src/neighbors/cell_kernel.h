#pragma once

// A cell list. Points, and their periodic images near the cell, are sorted by cubic bins as wide as
// the radius. Only the sorted keys are stored, so empty space costs nothing.

#include <cmath>

#include "gnn/internal/indexing/index_kernel.h"
#include "sparse/src/neighbors/lattice.h"
#include "sparse/src/neighbors/neighbor_heap.h"

namespace gnn::detail {

/// A point, moved by whole cells.
struct alignas(16) Image {
  /// Its row if its neighbours are sought, and else the complement of that.
  int32_t code;
  int32_t shift[3];

  GNN_HOST_DEVICE bool is_target() const { return code >= 0; }
  GNN_HOST_DEVICE int32_t row() const { return code ^ (code >> 31); }
};

/// The points of one set, or of two with the targets last.
struct CellPoints {
  const double* pos;
  const int64_t* graphs;
  int64_t count, dims, first_target;
  const Lattice* lattices;  ///< for each graph, or null

  /// Adds shift · cell to `to`.
  GNN_HOST_DEVICE void add_shift(int64_t point, const int32_t* shift, double* to) const {
    const Lattice& lattice = lattices[graphs[point]];
    for (int d = 0; d < 3; ++d) {
      to[d] += rounded_product(shift[0], lattice.vectors[0][d]) +
               rounded_product(shift[1], lattice.vectors[1][d]) +
               rounded_product(shift[2], lattice.vectors[2][d]);
    }
  }
};

/// Counts the images of each point, or given `offsets` lists them.
struct ImagesKernel {
  /// The count of a point so far outside its cell that a difference of shifts could overflow.
  static constexpr int64_t kTooFar = int64_t{1} << 32;

  CellPoints points;
  double bin_width;
  int64_t* counts = nullptr;
  const int64_t* offsets = nullptr;  ///< null if nothing is periodic
  int64_t total = 0;
  Image* images = nullptr;
  double *coordinates = nullptr, *bins = nullptr;  ///< [3, total]
  int64_t* groups = nullptr;                       ///< of which no two share a bin

  GNN_HOST_DEVICE void put(int64_t slot, int64_t point, Image image) const {
    double at[3] = {0, 0, 0};
    for (int64_t d = 0; d < points.dims; ++d) at[d] = points.pos[point * points.dims + d];
    if (points.lattices != nullptr) points.add_shift(point, image.shift, at);
    for (int d = 0; d < 3; ++d) {
      coordinates[d * total + slot] = at[d];
      bins[d * total + slot] = ::floor(at[d] / bin_width);
    }
    images[slot] = image;
    const int64_t graph = points.graphs[point];
    groups[slot] = points.first_target == 0 ? graph : 2 * graph + (image.is_target() ? 1 : 0);
  }

  GNN_HOST_DEVICE void operator()(int64_t point) const {
    const auto row = static_cast<int32_t>(point);
    const auto target = static_cast<int32_t>(point - points.first_target);
    const int32_t own_code = target >= 0 ? target : ~row;
    if (points.lattices == nullptr) return put(point, point, {own_code, {0, 0, 0}});
    const bool is_source = points.first_target == 0 || target < 0;
    const Lattice& lattice = points.lattices[points.graphs[point]];
    const double* own = points.pos + 3 * point;
    // In cells of the reduced basis: the move into the cell, and the further ones that stay near.
    double home[3], farthest = 0;
    int64_t first[3], along[3];
    for (int axis = 0; axis < 3; ++axis) {
      const double* dual = lattice.duals[axis];
      const double cells = rounded_product(own[0], dual[0]) + rounded_product(own[1], dual[1]) +
                           rounded_product(own[2], dual[2]);
      const double reach = is_source ? lattice.reach[axis] : 0, *step = lattice.steps[axis];
      home[axis] = -::floor(cells);
      farthest +=
          (::fabs(cells) + reach + 2) * (::fabs(step[0]) + ::fabs(step[1]) + ::fabs(step[2]));
      if (!(farthest < 0x1p30)) {
        counts[point] = kTooFar;
        return;
      }
      const double inside = cells + home[axis];
      first[axis] = -static_cast<int64_t>(reach + inside);
      along[axis] = (reach > 0 ? static_cast<int64_t>(1 + reach - inside) : 0) - first[axis] + 1;
    }
    if (offsets == nullptr) {
      counts[point] = along[0] * along[1] * along[2];
      return;
    }
    int64_t slot = offsets[point];
    for (int64_t a = first[0]; a < first[0] + along[0]; ++a) {
      for (int64_t b = first[1]; b < first[1] + along[1]; ++b) {
        for (int64_t c = first[2]; c < first[2] + along[2]; ++c) {
          Image image{(a | b | c) == 0 ? own_code : ~row, {0, 0, 0}};
          for (int d = 0; d < 3; ++d) {
            image.shift[d] = static_cast<int32_t>((home[0] + a) * lattice.steps[0][d] +
                                                  (home[1] + b) * lattice.steps[1][d] +
                                                  (home[2] + c) * lattice.steps[2][d]);
          }
          put(slot++, point, image);
        }
      }
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// Numbers the bins along x, then y, z and the groups, with an empty layer around each group.
struct BinKeysKernel {
  const double* bins;
  const int64_t* groups;
  int64_t total;
  double lowest[3];
  int merged_bits[3];  ///< so that a key fits, 2 to this many bins may count as one
  int64_t strides[4];
  int64_t* keys;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    int64_t key = groups[i] * strides[3];
    for (int d = 0; d < 3; ++d) {
      const auto bin = static_cast<int64_t>(bins[d * total + i] - lowest[d]);
      key += ((bin >> merged_bits[d]) + 1) * strides[d];
    }
    keys[i] = key;
  }

  void run_cpu() const;
  void run_cuda() const;
};

struct BinnedImages {
  int64_t* keys;
  Image* images;
  /// [3, total], and then a vector's width of further numbers, for loads that overshoot.
  double* coordinates;
};

struct SortImagesKernel {
  const int64_t* order;
  int64_t total;
  BinnedImages from, to;

  GNN_HOST_DEVICE void operator()(int64_t i) const {
    to.keys[i] = from.keys[order[i]];
    to.images[i] = from.images[order[i]];
    for (int d = 0; d < 3; ++d) {
      to.coordinates[d * total + i] = from.coordinates[d * total + order[i]];
    }
  }

  void run_cpu() const;
  void run_cuda() const;
};

/// For each target among the sorted images, looks through the 27 bins around it. Three bins along
/// x are one run of slots.
struct CellPairsKernel {
  enum class Pass { Candidates, Count, Fill };
  static constexpr int kRuns = 9;
  static constexpr int64_t kOvershoot = 32;
  /// A squared distance within this share of the radius's is computed again, from the positions as
  /// given. Otherwise the rounding of images could keep a pair in one direction only.
  static constexpr double kDoubt = 1e-6;

  CellPoints points;
  BinnedImages sorted;
  int64_t total;
  int64_t y_stride, z_stride;
  int64_t to_sources;  ///< from a target's key to that of the sources in its bin
  double squared_radius;
  bool loop;
  bool nearest_first;

  Pass pass = Pass::Count;
  int64_t* counts = nullptr;  ///< zeros
  const int64_t* offsets = nullptr;
  int64_t* sources = nullptr;
  int32_t* shifts = nullptr;
  double* distances = nullptr;  ///< room for a GPU to sort in

  /// The key of the middle bin of a run.
  GNN_HOST_DEVICE int64_t key_of_run(int64_t key, int run) const {
    return key + to_sources + (run / 3 - 1) * z_stride + (run % 3 - 1) * y_stride;
  }

  GNN_HOST_DEVICE double squared_distance_of(int64_t slot, int64_t other) const {
    double sum = 0;
    for (int d = 0; d < 3; ++d) {
      const double gap =
          sorted.coordinates[d * total + other] - sorted.coordinates[d * total + slot];
      sum += rounded_product(gap, gap);
    }
    return sum;
  }

  GNN_HOST_DEVICE bool is_pair(int64_t slot, int64_t other) const {
    if (other == slot) return loop;
    const double squared = squared_distance_of(slot, other);
    if (points.lattices == nullptr || ::fabs(squared - squared_radius) > kDoubt * squared_radius) {
      return squared < squared_radius;
    }
    const Image target = sorted.images[slot], source = sorted.images[other];
    const int64_t target_point = points.first_target + target.row();
    const double origin[3] = {0, 0, 0};
    double vector[3];
    int32_t shift[3];
    for (int d = 0; d < 3; ++d) {
      vector[d] = points.pos[3 * int64_t{source.row()} + d] - points.pos[3 * target_point + d];
      shift[d] = source.shift[d] - target.shift[d];
    }
    points.add_shift(target_point, shift, vector);
    return squared_distance(origin, vector, 3) < squared_radius;
  }

  GNN_HOST_DEVICE void put(int64_t edge, const Image& target, const Image& source) const {
    sources[edge] = source.row();
    if (shifts == nullptr) return;
    for (int d = 0; d < 3; ++d) shifts[3 * edge + d] = source.shift[d] - target.shift[d];
  }

  GNN_HOST_DEVICE void operator()(int64_t slot) const {
    const Image target = sorted.images[slot];
    if (!target.is_target()) return;
    const bool fills = pass == Pass::Fill, sorts = fills && nearest_first;
    const int64_t first = fills ? offsets[target.code] : 0;
    const NeighborHeap heap{sorts ? distances + first : nullptr, sorts ? sources + first : nullptr};
    int64_t found = 0;
    for (int run = 0; run < kRuns; ++run) {
      const int64_t key = key_of_run(sorted.keys[slot], run);
      const int64_t begin = first_above(sorted.keys, 0, total, key - 2);
      const int64_t end = first_above(sorted.keys, begin, total, key + 1);
      if (pass == Pass::Candidates) found += end - begin;
      for (int64_t other = begin; pass != Pass::Candidates && other < end; ++other) {
        if (!is_pair(slot, other)) continue;
        if (sorts) {
          heap.push(found, {squared_distance_of(slot, other), sorted.images[other].row()});
        } else if (fills) {
          put(first + found, target, sorted.images[other]);
        }
        ++found;
      }
    }
    if (sorts) heap.sort(found);
    if (!fills) counts[target.code] = found;
  }

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
