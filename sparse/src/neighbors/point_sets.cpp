#include "sparse/src/neighbors/point_sets.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <iterator>

#include "sparse/internal/pattern.h"
#include "sparse/internal/ranges.h"

namespace gnn::detail {

PointSet::PointSet(std::string_view op, const Tensor& positions, const Tensor& batch) {
  GNN_CHECK(positions.defined() && positions.is_floating() &&
                (positions.dim() == 1 || positions.dim() == 2),
            op, "needs floating positions [N, D], got {}", describe(positions));
  const int64_t points = positions.size(0);
  GNN_CHECK(points <= kMaxIndex, op, "{} points are past the limit of 2^31 - 1", points);
  pos = positions.detach().to(DType::Float64).contiguous();
  if (pos.dim() == 1) pos = pos.reshape({points, 1});
  GNN_CHECK(pos.numel() == 0 || amax(abs(pos)).item<double>() < 1e150, op,
            "a position is NaN or infinite, or past 1e150");

  if (batch.defined()) {
    GNN_CHECK(is_integer(batch.dtype()) && batch.shape() == Shape{points}, op,
              "batch must hold an integer for each row of {}, got {}", describe(positions),
              describe(batch));
    const std::vector<int64_t> graph = batch.to_vector<int64_t>();
    for (int64_t i = 0; i < points; ++i) {
      const bool is_last = i + 1 == points;
      if (!is_last && graph[i] == graph[i + 1]) continue;
      GNN_CHECK(is_last || graph[i] < graph[i + 1], op,
                "batch must ascend, but falls at position {}", i + 1);
      names.push_back(graph[i]);
      ptr.push_back(i + 1);
    }
  } else if (points > 0) {
    names.push_back(0);
    ptr.push_back(points);
  }
}

Tensor PointSet::graph_of_each() const {
  if (graphs() <= 1) return zeros({count()}, DType::Int64, pos.device());
  return range_of_each("batch", tensor(ptr)).to(pos.device());
}

void PointSet::share_graphs_with(PointSet& other) {
  std::vector<int64_t> either;
  std::ranges::set_union(names, other.names, std::back_inserter(either));
  for (PointSet* set : {this, &other}) {
    std::vector<int64_t> starts = {0};
    size_t own = 0;
    for (const int64_t name : either) {
      if (own < set->names.size() && set->names[own] == name) ++own;
      starts.push_back(set->ptr[own]);
    }
    set->names = either;
    set->ptr = std::move(starts);
  }
}

std::pair<PointSet, PointSet> two_sets(std::string_view op, const Tensor& x, const Tensor& y,
                                       const Tensor& batch_x, const Tensor& batch_y) {
  GNN_CHECK(batch_x.defined() == batch_y.defined(), op,
            "needs both batch_x and batch_y, or neither");
  PointSet sources(op, x, batch_x), targets(op, y, batch_y);
  require_same_device(op, x, y);
  GNN_CHECK(sources.dims() == targets.dims(), op, "x and y differ in their dimensions: {} and {}",
            describe(x), describe(y));
  sources.share_graphs_with(targets);
  return {std::move(sources), std::move(targets)};
}

FoundPairs::FoundPairs(const Search& search, const Tensor& counts)
    : offsets(offsets_of(counts)), num_sources_(search.sources.count()) {
  GNN_CHECK(offsets[-1].item<int64_t>() <= kMaxIndex, search.op,
            "the pairs are past the limit of 2^31 - 1");
  targets = range_of_each(search.op, offsets);
  sources = empty(targets.shape(), DType::Int64, targets.device());
}

EdgeIndex FoundPairs::edges() const {
  return EdgeIndex(
      PatternSide::from_frozen(targets, freeze(sources), offsets.numel() - 1, num_sources_,
                               [](int side) { return IndexFacts{.sorted = side == 0}; }));
}

}  // namespace gnn::detail
