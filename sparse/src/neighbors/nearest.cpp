#include <gnn/sparse/nearest.h>

#include <algorithm>
#include <cmath>

#include "gnn/internal/backend/dispatch.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/ranges.h"
#include "sparse/src/neighbors/nearest_kernel.h"

namespace gnn {
namespace {

using namespace detail;

// Where each graph's points start, and then their count. Graphs with no point are left out.
std::vector<int32_t> graph_ptr_of(std::string_view op, const Tensor& pos, const Tensor& batch) {
  const auto points = static_cast<int32_t>(pos.size(0));
  std::vector<int32_t> ptr = {0};
  if (batch.defined()) {
    GNN_CHECK(is_integer(batch.dtype()) && batch.shape() == Shape{points}, op,
              "batch must hold an integer for each row of {}, got {}", describe(pos),
              describe(batch));
    const std::vector<int64_t> graph = batch.to_vector<int64_t>();
    for (int32_t i = 1; i < points; ++i) {
      GNN_CHECK(graph[i - 1] <= graph[i], op, "batch must ascend, but falls at position {}", i);
      if (graph[i - 1] < graph[i]) ptr.push_back(i);
    }
  }
  if (points > 0) ptr.push_back(points);
  return ptr;
}

// With no radius, a point's neighbours need no search to be counted.
Tensor count_within_graphs(const std::vector<int32_t>& graph_ptr, bool loop, int64_t most) {
  std::vector<int64_t> counts;
  for (size_t graph = 0; graph + 1 < graph_ptr.size(); ++graph) {
    const int64_t others = graph_ptr[graph + 1] - graph_ptr[graph] - (loop ? 0 : 1);
    counts.resize(graph_ptr[graph + 1], std::min(others, most));
  }
  return tensor(counts);
}

EdgeIndex nearest(std::string_view op, const Tensor& pos, std::optional<double> radius,
                  const RadiusGraphOptions& options) {
  GNN_CHECK(pos.defined() && pos.is_floating() && (pos.dim() == 1 || pos.dim() == 2), op,
            "needs floating positions [N, D], got {}", describe(pos));
  const int64_t points = pos.size(0);
  GNN_CHECK(points <= kMaxIndex, op, "{} points are past the limit of 2^31 - 1", points);
  const std::vector<double> coordinates = pos.to_vector<double>();
  GNN_CHECK(std::ranges::all_of(coordinates, [](double x) { return std::abs(x) < 1e150; }), op,
            "a position is NaN or infinite, or past 1e150");
  const std::vector<int32_t> graph_ptr = graph_ptr_of(op, pos, options.batch);
  KdForest forest(coordinates, pos.dim() == 2 ? pos.size(1) : 1, graph_ptr);

  const Device device = pos.device();
  std::vector<Tensor> kept;
  const auto on_device = [&]<class T>(std::vector<T>& values) -> const T* {
    if (!device.is_cuda() || values.empty()) return values.data();
    const auto words = static_cast<int64_t>(values.size() * sizeof(T) / sizeof(int32_t));
    return address<T>(
        kept.emplace_back(from_blob(values.data(), {words}, DType::Int32).to(device)));
  };
  NearestKernel kernel{.count = points,
                       .dims = forest.dims,
                       .ids = on_device(forest.ids),
                       .roots = on_device(forest.roots),
                       .points = on_device(forest.points),
                       .nodes = on_device(forest.nodes),
                       .boxes = on_device(forest.boxes),
                       .loop = options.loop,
                       .squared_radius = radius ? *radius * *radius : INFINITY,
                       .most = options.max_num_neighbors.value_or(points)};

  const Tensor counts = radius
                            ? empty({points}, DType::Int64, device)
                            : count_within_graphs(graph_ptr, kernel.loop, kernel.most).to(device);
  if (radius) {
    kernel.counts = address<int64_t>(counts);
    run(device, kernel);
  }
  const Tensor offsets = offsets_of(counts);
  const Tensor targets = range_of_each(op, offsets);
  const Tensor sources = empty(targets.shape(), DType::Int64, device);
  const Tensor distances = empty(targets.shape(), DType::Float64, device);
  kernel.offsets = address<int64_t>(offsets);
  kernel.neighbors = address<int64_t>(sources);
  kernel.distances = address<double>(distances);
  run(device, kernel);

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
  GNN_CHECK(options.max_num_neighbors.value_or(0) >= 0, "radius_graph",
            "max_num_neighbors must not be negative, got {}",
            options.max_num_neighbors.value_or(0));
  return nearest("radius_graph", pos, r, options);
}

}  // namespace gnn
