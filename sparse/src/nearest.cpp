#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/nearest.h>

#include <algorithm>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/ops/copy.h"
#include "sparse/src/edge_values.h"
#include "sparse/src/nearest_kernel.h"
#include "sparse/src/ranges.h"

namespace gnn {
namespace {

using namespace detail;

// For each point, the range of points that its graph has.
std::pair<Tensor, Tensor> graph_ranges(std::string_view op, const Tensor& pos,
                                       const Tensor& batch) {
  const int64_t points = pos.size(0);
  std::vector<int64_t> begin(points, 0), end(points, points);
  if (batch.defined()) {
    GNN_CHECK(is_integer(batch.dtype()) && batch.shape() == Shape{points}, op,
              "batch must hold an integer for each row of {}, got {}", describe(pos),
              describe(batch));
    const std::vector<int64_t> graph = batch.to_vector<int64_t>();
    for (int64_t i = 1; i < points; ++i) {
      GNN_CHECK(graph[i - 1] <= graph[i], op, "batch must ascend, but falls at position {}", i);
      begin[i] = graph[i - 1] == graph[i] ? begin[i - 1] : i;
    }
    for (int64_t i = points - 2; i >= 0; --i) {
      end[i] = graph[i] == graph[i + 1] ? end[i + 1] : i + 1;
    }
  }
  return {tensor(begin).to(pos.device()), tensor(end).to(pos.device())};
}

EdgeIndex nearest(std::string_view op, const Tensor& given, std::optional<double> radius,
                  const RadiusGraphOptions& options) {
  GNN_CHECK(given.defined() && given.is_floating() && (given.dim() == 1 || given.dim() == 2), op,
            "needs floating positions [N, D], got {}", describe(given));
  const Tensor pos = packed(given, DType::Float32);
  GNN_CHECK(all(isfinite(pos)).item<bool>(), op, "a position is NaN or infinite");
  const int64_t points = pos.size(0);
  const auto [begin, end] = graph_ranges(op, pos, options.batch);
  NearestKernel kernel{.points = points,
                       .dims = pos.dim() == 2 ? pos.size(1) : 1,
                       .pos = address<float>(pos),
                       .graph_begin = address<int64_t>(begin),
                       .graph_end = address<int64_t>(end),
                       .loop = options.loop,
                       .bounded = radius.has_value(),
                       .squared_radius = radius ? static_cast<float>(*radius * *radius) : 0};

  const Tensor counts = end - begin - (options.loop ? 0 : 1);
  if (radius) {
    kernel.counts = address<int64_t>(counts);
    run(pos.device(), kernel);
  }
  const Tensor offsets = offsets_of(minimum(counts, options.max_num_neighbors));
  const Tensor targets = range_of_each(op, offsets);
  const Tensor sources = empty(targets.shape(), DType::Int64, pos.device());
  const Tensor distances = empty(targets.shape(), DType::Float32, pos.device());
  kernel.offsets = address<int64_t>(offsets);
  kernel.neighbours = address<int64_t>(sources);
  kernel.distances = address<float>(distances);
  run(pos.device(), kernel);

  const EdgeIndex edges = edges_between(sources, targets, points, points);
  return options.flow == Flow::SourceToTarget ? edges : edges.reversed();
}

}  // namespace

EdgeIndex knn_graph(const Tensor& pos, int64_t k, const KnnGraphOptions& options) {
  GNN_CHECK(k >= 0, "knn_graph", "k must not be negative, got {}", k);
  return nearest("knn_graph", pos, std::nullopt, {options.batch, options.loop, k, options.flow});
}

EdgeIndex radius_graph(const Tensor& pos, double r, const RadiusGraphOptions& options) {
  GNN_CHECK(r >= 0, "radius_graph", "r must not be negative, got {}", r);
  GNN_CHECK(options.max_num_neighbors >= 0, "radius_graph",
            "max_num_neighbors must not be negative, got {}", options.max_num_neighbors);
  return nearest("radius_graph", pos, r, options);
}

}  // namespace gnn
