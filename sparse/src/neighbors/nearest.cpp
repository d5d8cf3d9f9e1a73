#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/nearest.h>

#include "sparse/src/neighbors/cell_list.h"
#include "sparse/src/neighbors/select_nearest.h"

namespace gnn {

using namespace detail;

namespace {

/// Among unit vectors, distance ranks as the angle does. A row of zeros becomes a new axis, at a
/// right angle to all other rows.
void turn_into_directions(PointSet& set) {
  const Tensor lengths = sqrt(sum(set.pos * set.pos, 1)).unsqueeze(1);
  const Tensor is_zero = (lengths == 0).to(DType::Float64);
  set.pos = cat({set.pos / (lengths + is_zero), is_zero}, 1);
}

EdgeIndex find_neighbors(const Search& search, Flow flow = Flow::SourceToTarget) {
  GNN_CHECK(search.radius.value_or(0) >= 0, search.op, "r must not be negative, got {}",
            search.radius.value_or(0));
  GNN_CHECK(search.most.value_or(0) >= 0, search.op, "{} must not be negative, got {}",
            search.radius ? "max_num_neighbors" : "k", search.most.value_or(0));
  // A cell list would look at all of a dense cluster, however few of it are wanted.
  EdgeIndex edges;
  if (!search.most && search.sources.dims() <= 3) edges = search_cells(search, true).edge_index;
  if (!edges.defined()) edges = select_nearest(search);
  return flow == Flow::SourceToTarget ? edges : edges.reversed();
}

}  // namespace

EdgeIndex knn_graph(const Tensor& pos, int64_t k, const KnnGraphOptions& options) {
  PointSet set("knn_graph", pos, options.batch);
  if (options.cosine) turn_into_directions(set);
  return find_neighbors({"knn_graph", set, set, options.loop, std::nullopt, k}, options.flow);
}

EdgeIndex radius_graph(const Tensor& pos, double r, const RadiusGraphOptions& options) {
  const PointSet set("radius_graph", pos, options.batch);
  return find_neighbors({"radius_graph", set, set, options.loop, r, options.max_num_neighbors},
                        options.flow);
}

EdgeIndex knn(const Tensor& x, const Tensor& y, int64_t k, const KnnOptions& options) {
  auto [sources, targets] = two_sets("knn", x, y, options.batch_x, options.batch_y);
  if (options.cosine) {
    turn_into_directions(sources);
    turn_into_directions(targets);
  }
  return find_neighbors({"knn", sources, targets, true, std::nullopt, k});
}

EdgeIndex radius(const Tensor& x, const Tensor& y, double r, const RadiusOptions& options) {
  const auto [sources, targets] = two_sets("radius", x, y, options.batch_x, options.batch_y);
  return find_neighbors({"radius", sources, targets, true, r, options.max_num_neighbors});
}

}  // namespace gnn
