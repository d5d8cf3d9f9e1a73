#include "sparse/src/neighbors/lattice.h"

#include <cmath>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {
namespace {

constexpr double kMaxImages = 1 << 24;

double inner(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// a + factor * b
Vector3 plus_multiple(const Vector3& a, double factor, const Vector3& b) {
  return {a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]};
}

/// The part of `a` that is perpendicular to `b`, which may be zero.
Vector3 across(const Vector3& a, const Vector3& b) {
  return inner(b, b) > 0 ? plus_multiple(a, -inner(a, b) / inner(b, b), b) : a;
}

/// The part of one vector that is perpendicular to the two others.
Vector3 height(const Matrix3& vectors, int axis) {
  const Vector3& first = vectors[(axis + 1) % 3];
  const Vector3 second = across(vectors[(axis + 2) % 3], first);
  // Twice, since one pass leaves an error of the size of the whole vector.
  return across(across(across(across(vectors[axis], first), second), first), second);
}

/// Shortens each vector by whole multiples of the others, and returns the new ones in the old.
Matrix3 reduce_basis(Matrix3& basis) {
  constexpr int kRounds = 100;
  constexpr double kLongestStep = 1 << 20;
  Matrix3 steps = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  bool has_changed = true;
  for (int round = 0; has_changed && round < kRounds; ++round) {
    has_changed = false;
    for (int i = 0; i < 3; ++i) {
      const int j = (i + 1) % 3, k = (i + 2) % 3;
      const auto attempt = [&](double of_j, double of_k) {
        const auto combined = [&](const Matrix3& rows) {
          return plus_multiple(plus_multiple(rows[i], of_j, rows[j]), of_k, rows[k]);
        };
        const Vector3 shorter = combined(basis), step = combined(steps);
        if (inner(shorter, shorter) >= 0.99 * inner(basis[i], basis[i]) ||
            inner(step, step) > kLongestStep * kLongestStep) {
          return;
        }
        basis[i] = shorter;
        steps[i] = step;
        has_changed = true;
      };
      const auto nearest_multiple = [&](const Vector3& from, const Vector3& of) {
        return inner(of, of) > 0 ? -std::round(inner(from, of) / inner(of, of)) : 0;
      };
      // The nearest point of the two others' lattice, by Babai's rounding, in both orders.
      const double of_k = nearest_multiple(basis[i], across(basis[k], basis[j]));
      attempt(nearest_multiple(plus_multiple(basis[i], of_k, basis[k]), basis[j]), of_k);
      const double of_j = nearest_multiple(basis[i], across(basis[j], basis[k]));
      attempt(of_j, nearest_multiple(plus_multiple(basis[i], of_j, basis[j]), basis[k]));
    }
  }
  return steps;
}

void require_volume(std::string_view op, const PeriodicCell& cell, size_t structure) {
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3 &vector = cell.vectors[axis], rise = height(cell.vectors, axis);
    GNN_CHECK(!cell.periodic[axis] || inner(rise, rise) > 1e-20 * inner(vector, vector), op,
              "axis {} of cell {} is periodic, but its vector is zero or lies in the plane of the "
              "others",
              axis, structure);
  }
}

}  // namespace

Matrix3 PeriodicCell::duals() const {
  Matrix3 rows = {};
  for (int axis = 0; axis < 3; ++axis) {
    if (!periodic[axis]) continue;
    const Vector3 rise = height(vectors, axis);
    rows[axis] = plus_multiple({}, 1 / inner(rise, rise), rise);
  }
  return rows;
}

double PeriodicCell::mean_side() const {
  const Vector3 rises[] = {vectors[0], across(vectors[1], vectors[0]), height(vectors, 2)};
  const auto axes = static_cast<double>(std::ranges::count(periodic, true));
  double side = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (periodic[axis]) side *= std::pow(inner(rises[axis], rises[axis]), 0.5 / axes);
  }
  return side;
}

void require_cell_shape(std::string_view op, const Tensor& cell) {
  GNN_CHECK(cell.defined() && cell.is_floating() && (cell.dim() == 2 || cell.dim() == 3) &&
                cell.size(-1) == 3 && cell.size(-2) == 3,
            op, "periodic axes need a floating cell [3, 3] or [B, 3, 3], got {}", describe(cell));
}

std::vector<PeriodicCell> periodic_cells(std::string_view op, const NeighborOptions& options) {
  const Tensor &cell = options.cell, &pbc = options.pbc;
  std::vector<int64_t> flags(3, cell.defined() ? 1 : 0);
  if (pbc.defined()) {
    GNN_CHECK(pbc.dtype() == DType::Bool && (pbc.dim() == 1 || pbc.dim() == 2) && pbc.size(-1) == 3,
              op, "pbc must be bool [3] or [B, 3], got {}", describe(pbc));
    flags = pbc.to_vector<int64_t>();
  }
  if (std::ranges::find(flags, 1) == flags.end()) return {};
  require_cell_shape(op, cell);
  const std::vector<double> numbers = cell.to_vector<double>();
  GNN_CHECK(std::ranges::all_of(numbers, [](double x) { return std::abs(x) < 1e150; }), op,
            "a cell vector is NaN or infinite, or past 1e150");
  const size_t given = numbers.size() / 9, flagged = flags.size() / 3;
  GNN_CHECK(given > 0 && (given == flagged || given == 1 || flagged == 1), op,
            "the cell, {}, and pbc, {}, differ in their structures", describe(cell), describe(pbc));
  std::vector<PeriodicCell> cells(std::max(given, flagged));
  for (size_t i = 0; i < cells.size(); ++i) {
    for (size_t axis = 0; axis < 3; ++axis) {
      cells[i].periodic[axis] = flags[i % flagged * 3 + axis] != 0;
      if (!cells[i].periodic[axis]) continue;
      std::copy_n(&numbers[i % given * 9 + axis * 3], 3, cells[i].vectors[axis].begin());
    }
    require_volume(op, cells[i], i);
  }
  return cells;
}

Lattice::Lattice(std::string_view op, const PeriodicCell& cell, double cutoff) {
  PeriodicCell reduced = cell;
  const Matrix3 multiples = reduce_basis(reduced.vectors), dual_rows = reduced.duals();
  double images = 1;
  for (int axis = 0; axis < 3; ++axis) {
    std::ranges::copy(cell.vectors[axis], vectors[axis]);
    std::ranges::copy(dual_rows[axis], duals[axis]);
    std::ranges::copy(multiples[axis], steps[axis]);
    reach[axis] =
        cell.periodic[axis] ? cutoff * std::sqrt(inner(dual_rows[axis], dual_rows[axis])) : 0;
    images *= 1 + 2 * reach[axis];
  }
  GNN_CHECK(images <= kMaxImages, op,
            "the search spans {:.3g} images of a cell, past the limit of 2^24; is the cell in the "
            "unit of the other lengths?",
            images);
}

}  // namespace gnn::detail
