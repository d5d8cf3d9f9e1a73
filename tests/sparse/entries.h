#pragma once

#include <gnn/sparse/sparse_matrix.h>

#include <map>

#include "tests/support/folds.h"
#include "tests/support/reference.h"

namespace gnn::test {

/// Folds each feature over each group of the rows of `x`.
inline Array folded_groups(const Array& x, const Indices& index, int64_t size, Fold fold) {
  Shape shape = x.shape;
  shape[0] = size;
  Array out(shape);
  const int64_t width = out.width();
  std::vector<List> members(out.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    members[index[i / width] * width + i % width].push_back(x[i]);
  }
  std::ranges::transform(members, out.values.begin(), fold);
  return out;
}

/// A random sparse pattern, unsorted, with repeats, empty rows and a hub on each side.
struct Entries {
  int64_t rows, cols;
  Indices row, col;

  Entries(int64_t row_count, int64_t col_count, int64_t count, Cases& cases)
      : rows(row_count),
        cols(col_count),
        row(cases.skewed_indices(count, rows)),
        col(cases.skewed_indices(count, cols)) {}

  int64_t size() const { return std::ssize(row); }

  SparsePattern pattern(Device device) const {
    return {tensor(row).to(device), tensor(col).to(device), rows, cols};
  }

  Array dense(const Array& values) const {
    Array out({rows, cols});
    for (int64_t e = 0; e < size(); ++e) out(row[e], col[e]) += values[e];
    return out;
  }

  /// Folds the products with `x` over the places that each row stores.
  Array times(const Array& values, const Array& x, Fold fold) const {
    std::map<std::pair<int64_t, int64_t>, double> places;
    for (int64_t e = 0; e < size(); ++e) places[{row[e], col[e]}] += values[e];
    Array products({std::ssize(places), x.width()});
    Indices groups;
    for (const auto& [place, value] : places) {
      for (int64_t i = 0; i < x.width(); ++i) {
        products(std::ssize(groups), i) = value * x(place.second, i);
      }
      groups.push_back(place.first);
    }
    return folded_groups(products, groups, rows, fold);
  }
};

}  // namespace gnn::test
