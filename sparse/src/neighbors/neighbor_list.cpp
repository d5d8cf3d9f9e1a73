#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/neighbor_list.h>

#include <cmath>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"
#include "sparse/src/neighbors/cell_list.h"
#include "sparse/src/neighbors/nearest_images.h"
#include "sparse/src/neighbors/select_nearest.h"

namespace gnn {

using namespace detail;

namespace {

void require_length(std::string_view op, std::string_view name, double length) {
  GNN_CHECK(length >= 0, op, "the {} must not be negative, got {}", name, length);
}

Tensor copy_if_defined(const Tensor& x) { return x.defined() ? x.detach().clone() : x; }

bool has_same_integers(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  return a.shape() == b.shape() && a.dtype() == b.dtype() && a.device() == b.device() &&
         !any(a != b).item<bool>();
}

/// Appends the matrix S for which x + x · S takes one cell to the other, and returns a bound on the
/// share by which that can shorten a vector.
double append_strain(const PeriodicCell& from, const PeriodicCell& to,
                     std::vector<double>& strains) {
  const Matrix3 duals = from.duals();
  double squares = 0;
  for (int element = 0; element < 9; ++element) {
    const int row = element / 3, column = element % 3;
    double strain = 0;
    for (int axis = 0; axis < 3; ++axis) {
      strain += duals[axis][row] * (to.vectors[axis][column] - from.vectors[axis][column]);
    }
    strains.push_back(strain);
    squares += strain * strain;
  }
  return std::sqrt(squares);
}

NeighborList search_in_cells(const Search& search, const NeighborOptions& options) {
  require_length(search.op, search.radius ? "cutoff" : "count k",
                 search.radius.value_or(static_cast<double>(search.most.value_or(0))));
  const std::vector<PeriodicCell> cells = periodic_cells(search.op, options);
  const int64_t dims = search.sources.dims();
  GNN_CHECK(cells.empty() ? dims <= 3 : dims == 3, search.op,
            "needs positions [N, 3], got [{}, {}]", search.sources.count(), dims);
  GNN_CHECK(cells.size() <= 1 || options.batch.defined(), search.op,
            "{} cells need a batch, which says which atoms are in each", cells.size());
  NeighborList list = search.most ? NeighborList() : search_cells(search, false, cells);
  if (list.edge_index.defined()) return list;
  return cells.empty() ? NeighborList{select_nearest(search)} : nearest_images(search, cells);
}

}  // namespace

NeighborList neighbor_list(const Tensor& pos, double cutoff, const NeighborOptions& options) {
  const PointSet atoms("neighbor_list", pos, options.batch);
  return search_in_cells({"neighbor_list", atoms, atoms, false, cutoff}, options);
}

NeighborList neighbor_list(const Tensor& x, const Tensor& y, double cutoff,
                           const NeighborOptions& options, const Tensor& batch_y) {
  const auto [sources, targets] = two_sets("neighbor_list", x, y, options.batch, batch_y);
  return search_in_cells({"neighbor_list", sources, targets, true, cutoff}, options);
}

NeighborList knn_list(const Tensor& pos, int64_t k, const NeighborOptions& options) {
  const PointSet atoms("knn_list", pos, options.batch);
  return search_in_cells({"knn_list", atoms, atoms, false, std::nullopt, k}, options);
}

NeighborList knn_list(const Tensor& x, const Tensor& y, int64_t k, const NeighborOptions& options,
                      const Tensor& batch_y) {
  const auto [sources, targets] = two_sets("knn_list", x, y, options.batch, batch_y);
  return search_in_cells({"knn_list", sources, targets, true, std::nullopt, k}, options);
}

NeighborList within_cutoff(const Tensor& pos, const NeighborList& list, double cutoff,
                           const NeighborOptions& options) {
  require_length("within_cutoff", "cutoff", cutoff);
  require_floating("within_cutoff", pos);
  const NoGradGuard no_grad;
  const Tensor vectors = edge_vectors(pos.to(DType::Float64), list, options);
  const Tensor kept = mask_to_index(sum(vectors * vectors, 1) < cutoff * cutoff);
  const EdgeIndex& edges = list.edge_index;
  return {edges_between(take_rows(edges.source(), kept), take_rows(edges.target(), kept),
                        edges.num_sources(), edges.num_targets()),
          list.shifts.defined() ? freeze(take_rows(list.shifts, kept)) : Tensor()};
}

VerletList::VerletList(double cutoff, double skin) : cutoff_(cutoff), skin_(skin) {
  require_length("VerletList", "cutoff", cutoff);
  require_length("VerletList", "skin", skin);
}

const NeighborList& VerletList::update(const Tensor& pos, const NeighborOptions& options) {
  if (is_valid_for(pos, options)) return list_;
  NeighborList list = neighbor_list(pos, cutoff_ + skin_, options);
  Tensor searched = pos.detach().to(DType::Float64).clone();
  options_ = {copy_if_defined(options.batch), copy_if_defined(options.cell),
              copy_if_defined(options.pbc)};
  pos_ = std::move(searched);
  list_ = std::move(list);
  ++num_searches_;
  return list_;
}

// A pair that is not listed was at least cutoff + skin apart. Since then, the cell's strain has
// shortened that by some share, and each of the two atoms has moved beyond what the strain
// explains.
bool VerletList::is_valid_for(const Tensor& pos, const NeighborOptions& options) const {
  if (!pos_.defined() || !pos.defined() || !pos.is_floating() || pos.shape() != pos_.shape() ||
      pos.device() != pos_.device() || pos.numel() == 0 ||
      !has_same_integers(options.batch, options_.batch)) {
    return false;
  }
  const std::vector<PeriodicCell> before = periodic_cells("VerletList", options_),
                                  now = periodic_cells("VerletList", options);
  if (!std::ranges::equal(before, now, {}, &PeriodicCell::periodic, &PeriodicCell::periodic)) {
    return false;
  }
  std::vector<double> strains;
  double shrinkage = 0;
  for (size_t i = 0; i < now.size(); ++i) {
    shrinkage = std::max(shrinkage, append_strain(before[i], now[i], strains));
  }
  Tensor moves = (pos.detach().to(DType::Float64) - pos_).reshape({pos.size(0), -1});
  if (shrinkage > 0) {
    Tensor strain = tensor(strains, {static_cast<int64_t>(now.size()), 3, 3}).to(pos.device());
    if (now.size() > 1) strain = strain[options_.batch.to(pos.device())];
    moves = moves - sum(pos_.unsqueeze(2) * strain, 1);
  }
  const double farthest = std::sqrt(amax(sum(moves * moves, 1)).item<double>());
  return 2 * farthest + shrinkage * (cutoff_ + skin_) <= skin_;
}

}  // namespace gnn
