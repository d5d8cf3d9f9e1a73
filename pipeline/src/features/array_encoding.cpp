#include "pipeline/src/features/array_encoding.h"

#include <fmt/core.h>
#include <gnn/data/transforms.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

#include <cmath>

#include "gnn/internal/backend/scalars.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/features/table_encoding.h"

namespace gnn::detail {
namespace {

constexpr int64_t kMaxArrayCategories = 1024;

/// Calls `body(row, column, value)` for each element that is not zero.
template <class Body>
void for_each_entry(const Features& x, const Body& body) {
  const Tensor stored = (x.is_sparse() ? x.sparse().values() : Tensor(x)).contiguous();
  const void* first = stored.raw_data();
  const auto value_at = [first, dtype = stored.dtype()](int64_t i) {
    return load_as<double>(first, dtype, i);
  };
  if (x.is_sparse()) {
    const auto rows = x.sparse().pattern().row_indices().to_vector<int64_t>();
    const auto columns = x.sparse().pattern().col_indices().to_vector<int64_t>();
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (const double value = value_at(i); value != 0) body(rows[i], columns[i], value);
    }
    return;
  }
  const int64_t rows = x.size(0), width = x.size(1);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      if (const double value = value_at(row * width + column); value != 0) body(row, column, value);
    }
  }
}

bool is_divided(ArrayOf owner) { return owner == ArrayOf::Shard || owner == ArrayOf::Part; }

/// Flags stay as they are. A column that is mostly zeros keeps them, and any other is centred.
FeatureEncoding fit_scaling(const Features& x, const std::vector<bool>& is_training,
                            ArrayOf owner) {
  const auto total = [&](std::vector<double>& sums) {
    if (is_divided(owner)) sums = all_reduce(tensor(sums)).to_vector<double>();
  };
  const int64_t width = x.size(1);
  std::vector<double> counts(width), sums(width), not_flags(width), squares(width);
  std::vector<double> rows = {
      static_cast<double>(std::count(is_training.begin(), is_training.end(), true))};
  double entries = 0;
  for_each_entry(x, [&](int64_t row, int64_t c, double value) {
    ++entries;
    if (!is_training[row]) return;
    ++counts[c];
    sums[c] += value;
    not_flags[c] += value != 1 ? 1 : 0;
  });
  for (std::vector<double>* sum : {&rows, &counts, &sums, &not_flags}) total(*sum);
  std::vector<double> size = {static_cast<double>(x.size(0)), entries};
  total(size);
  entries = size[1];
  const auto is_centred = [&](int64_t c) {
    return not_flags[c] > 0 && counts[c] > kSparseShare * rows[0];
  };
  std::vector<double> means(width);
  for (int64_t c = 0; c < width; ++c) means[c] = is_centred(c) ? sums[c] / rows[0] : 0;
  for_each_entry(x, [&](int64_t row, int64_t c, double value) {
    if (is_training[row]) squares[c] += (value - means[c]) * (value - means[c]);
  });
  total(squares);
  FeatureEncoding encoding{FeatureEncoding::Form::Scaled, width};
  for (int64_t c = 0; c < width; ++c) {
    const double of_zeros = std::max(rows[0] - counts[c], 0.0) * means[c] * means[c];
    const double deviation =
        std::sqrt((squares[c] + of_zeros) / std::max(is_centred(c) ? rows[0] : counts[c], 1.0));
    const bool is_constant =
        deviation <= pipeline::least_relative_deviation(x.dtype()) * std::abs(means[c]);
    encoding.mean.push_back(means[c]);
    encoding.scale.push_back(is_constant ? std::max(std::abs(means[c]), 1.0) : deviation);
    if (is_centred(c)) entries += (1 - counts[c] / rows[0]) * size[0];
  }
  encoding.is_sparse = (owner == ArrayOf::OneGraph || owner == ArrayOf::Part) &&
                       width >= kNarrowestSparse &&
                       entries <= kSparseShare * (size[0] * static_cast<double>(width));
  return encoding;
}

Features in_trained_order(const Features& x, const std::vector<std::string>& given,
                          const std::vector<std::string>& trained) {
  if (given.empty() || trained.empty() || given == trained) return x;
  std::multimap<std::string, int64_t> places;
  for (int64_t c = 0; c < std::ssize(given); ++c) places.emplace(folded(given[c]), c);
  std::vector<int64_t> columns;
  for (const std::string& name : trained) {
    const auto [first, end] = places.equal_range(folded(name));
    if (first == end) {
      throw Error(
          fmt::format("the nodes have no column {} of numbers, on which the model was trained",
                      in_quotes(name)));
    }
    const auto exact =
        std::find_if(first, end, [&](const auto& place) { return given[place.second] == name; });
    columns.push_back(places.extract(exact != end ? exact : first).mapped());
  }
  return index_select(x.to_dense(), 1, tensor(columns));
}

/// Positions in one table for all columns, whose last row stands for values that are new.
Tensor embedding_rows_of(const Tensor& values, const std::vector<int64_t>& categories,
                         std::vector<std::string>& notes) {
  if (values.is_floating()) throw Error("the model was trained on integer features, not fractions");
  std::vector<int64_t> starts;
  starts.reserve(categories.size());
  int64_t rows = 0;
  for (const int64_t count : categories) starts.push_back(std::exchange(rows, rows + count));
  const Tensor is_known = (values >= 0) & (values < tensor(categories));
  if (const auto unknown = sum(~is_known).item<int64_t>(); unknown > 0) {
    notes.push_back(
        fmt::format("Feature values that training did not have, taken as none: {}", unknown));
  }
  return where(is_known, values + tensor(starts), rows);
}

/// Only the centred columns are filled in.
SparseMatrix scaled_sparse(const SparseMatrix& x, const FeatureEncoding& encoding) {
  std::vector<Tensor> rows = {x.pattern().row_indices()}, columns = {x.pattern().col_indices()};
  std::vector<Tensor> values = {x.values()};
  for (int64_t c = 0; c < x.cols(); ++c) {
    if (encoding.mean[c] == 0) continue;
    rows.push_back(arange(x.rows()));
    columns.push_back(ones({x.rows()}, DType::Int64) * c);
    values.push_back(ones({x.rows()}, x.dtype()) * -encoding.mean[c]);
  }
  const SparseMatrix centred =
      SparseMatrix::from_coo(cat(rows), cat(columns), cat(values), x.rows(), x.cols()).coalesce();
  return centred.with_values(centred.values() /
                             tensor(encoding.scale).to(x.dtype())[centred.pattern().col_indices()]);
}

}  // namespace

FeatureEncoding fit_array(const Features& x, const std::vector<bool>& is_training, ArrayOf owner) {
  if (!x.defined() || (x.size(0) == 0 && !is_divided(owner))) return {};
  if (owner == ArrayOf::ManyGraphs && !is_floating(x.dtype()) && x.size(1) <= kMaxArrayCategories) {
    const Tensor values = x.to_dense();
    if (all((values >= 0) & (values < kMaxArrayCategories)).item<bool>()) {
      return {.form = FeatureEncoding::Form::Categories,
              .width = x.size(1),
              .embedding_rows = (amax(values, 0) + 1).to_vector<int64_t>()};
    }
  }
  const Features values = x.to(promote_types(x.dtype(), DType::Float32));
  return fit_scaling(values.is_sparse() ? Features(values.sparse().coalesce()) : values,
                     is_training, owner);
}

void refuse_feature_count(int64_t trained, int64_t given, std::string_view noun) {
  throw Error(fmt::format("the model was trained on {} {} features, and this data has {}", trained,
                          noun, given));
}

Features encode_array(const FeatureEncoding& encoding, const Features& x,
                      const std::vector<std::string>& names, std::string_view noun, DType dtype,
                      std::vector<std::string>& notes) {
  const Features ordered = in_trained_order(x, names, encoding.names);
  const int64_t width = ordered.defined() ? ordered.size(1) : 0;
  if (width != encoding.width) refuse_feature_count(encoding.width, width, noun);
  if (encoding.form == FeatureEncoding::Form::Categories)
    return embedding_rows_of(ordered.to_dense(), encoding.embedding_rows, notes);
  const Data values{ordered.to(dtype)};
  if (encoding.form == FeatureEncoding::Form::Words)
    return to_sparse_features(normalize_features(values)).x;
  if (encoding.is_sparse) return scaled_sparse(to_sparse_features(values).x.sparse(), encoding);
  return (values.x.to_dense() - tensor(encoding.mean).to(dtype)) / tensor(encoding.scale).to(dtype);
}

}  // namespace gnn::detail
