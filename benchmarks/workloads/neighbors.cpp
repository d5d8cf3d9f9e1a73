#include "benchmarks/workloads/neighbors.h"

#include <gnn/core/memory.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/nearest.h>
#include <gnn/sparse/neighbor_list.h>

#include <algorithm>
#include <cmath>

#include "benchmarks/measure.h"

namespace gnn::bench {
namespace {

constexpr double kNeighborCutoff = 5;

/// The side keeps the density at any scale.
double cube_side(const Setting& setting) { return 100 * std::cbrt(setting.scale); }

Tensor points_in_cube(const Setting& setting) {
  const Tensor unit = rand({std::llround(100'000 * setting.scale), 3}, setting.device);
  return unit.to(DType::Float64) * cube_side(setting);
}

/// Compares some points' neighbours with the `most` nearest within `radius`, found by measuring
/// all. A `period` of 0 is open space.
void check_neighbors(const EdgeIndex& edges, const Tensor& pos, double period, double radius,
                     size_t most) {
  const std::vector<double> at = pos.to_vector<double>();
  const std::vector<int64_t> sources = edges.source().to_vector<int64_t>(),
                             targets = edges.target().to_vector<int64_t>();
  const int64_t count = pos.size(0), dims = pos.size(1);
  for (const int64_t i : checked_rows(count)) {
    std::vector<std::pair<double, int64_t>> near;
    for (int64_t j = 0; j < count; ++j) {
      double squared = 0;
      for (int64_t d = 0; d < dims; ++d) {
        double gap = std::abs(at[j * dims + d] - at[i * dims + d]);
        if (period > 0) gap = std::min(gap, period - gap);
        squared += gap * gap;
      }
      if (j != i && squared < radius * radius) near.emplace_back(squared, j);
    }
    std::vector<int64_t> expected(std::min(most, near.size()));
    std::ranges::partial_sort(near, near.begin() + std::ssize(expected));
    for (size_t k = 0; k < expected.size(); ++k) expected[k] = near[k].second;
    const auto [begin, end] = std::equal_range(targets.begin(), targets.end(), i);
    if (!std::is_permutation(expected.begin(), expected.end(),
                             sources.begin() + (begin - targets.begin()),
                             sources.begin() + (end - targets.begin()))) {
      throw Error("neighbors: wrong neighbours of point " + std::to_string(i));
    }
  }
}

}  // namespace

Report neighbors(bool is_periodic, const Setting& setting) {
  const Tensor pos = points_in_cube(setting);
  const double period = is_periodic ? cube_side(setting) : 0;
  const NeighborOptions options{.cell = is_periodic ? eye(3, DType::Float64) * period : Tensor()};
  const auto search = [&] { return neighbor_list(pos, kNeighborCutoff, options).edge_index; };
  check_neighbors(search(), pos, period, kNeighborCutoff, SIZE_MAX);
  reset_peak_memory(setting.device);
  Report report = {{"ms", median_ms(setting.device, search)},
                   {"peak_mb", peak_mb(setting.device)},
                   {"pairs", search().num_edges()}};
  if (setting.profile) print_profile(search);
  if (is_periodic) return report;
  const Tensor with_distant = cat({pos, full({1, 3}, 1e12, DType::Float64, setting.device)});
  report["distant_point_ms"] =
      median_ms(setting.device, [&] { neighbor_list(with_distant, kNeighborCutoff); });
  report["radius_graph_ms"] =
      median_ms(setting.device, [&] { radius_graph(pos, kNeighborCutoff); });
  return report;
}

Report nearest_neighbors(const Setting& setting) {
  constexpr int64_t kNearest = 16;
  const auto time = [&](const Tensor& pos) {
    const auto search = [&] { return knn_graph(pos, kNearest); };
    check_neighbors(search(), pos, 0, INFINITY, kNearest);
    if (setting.profile) print_profile(search);
    return median_ms(setting.device, search);
  };
  return {{"ms", time(points_in_cube(setting))},
          {"peak_mb", peak_mb(setting.device)},
          {"wide_ms", time(randn({std::llround(10'000 * setting.scale), 64}, setting.device))}};
}

}  // namespace gnn::bench
