#include "pipeline/src/features/table_encoding.h"

#include <gnn/ops/factories.h>
#include <gnn/ranks/ranks.h>

#include "datasets/internal/consistency.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/features/column_encoding.h"

namespace gnn::detail {
namespace {

template <class T>
std::vector<T> of_all_ranks(const std::vector<T>& own) {
  return all_gather(tensor(own)).template to_vector<T>();
}

Column whole_column(const Column& own) {
  return {static_cast<const ColumnType&>(own), of_all_ranks(own.numbers), of_all_ranks(own.codes),
          own.texts};
}

}  // namespace

TableInputs::TableInputs(const std::vector<Column>& columns, int64_t rows, std::string_view noun)
    : columns_(columns), rows_(rows), noun_(noun) {
  for (const Column& column : columns) {
    require_cells_to_fit("FeatureEncoder", column, rows);
    by_name_.emplace(column.name, &column);
    by_folded_name_.emplace(folded(column.name), &column);
  }
}

void TableInputs::add(ColumnEncoding::Origin origin, std::string name,
                      std::vector<double> numbers) {
  derived_.emplace_back(origin, Column{{std::move(name)}, std::move(numbers)});
}

const Column& TableInputs::find(const ColumnEncoding& encoding) const {
  for (const auto& [origin, column] : derived_) {
    if (origin == encoding.origin) return column;
  }
  if (by_name_.contains(encoding.name)) return *by_name_.at(encoding.name);
  const auto found = by_folded_name_.find(folded(encoding.name));
  if (found != by_folded_name_.end()) return *found->second;
  throw Error(fmt::format("the {}s have no column {}, on which the model was trained", noun_,
                          in_quotes(encoding.name)));
}

FeatureEncoding TableInputs::fit(std::vector<bool> is_training, bool is_divided) const {
  if (is_divided) is_training = of_all_ranks(is_training);
  const int64_t rows = std::ssize(is_training);
  FeatureEncoding encoding{FeatureEncoding::Form::Table};
  FeatureSink counter;
  const auto add = [&](const Column& own, ColumnEncoding::Origin origin) {
    const Column gathered = is_divided ? whole_column(own) : Column();
    const Column& column = is_divided ? gathered : own;
    ColumnEncoding fitted = fit_column(column, is_training);
    fitted.origin = origin;
    if (fitted.width() == 0) return;
    encode_column(fitted, column, rows, counter);
    encoding.width += fitted.width();
    encoding.columns.push_back(std::move(fitted));
  };
  for (const Column& column : columns_) {
    if (column.has_cells()) add(column, ColumnEncoding::Origin::Cells);
  }
  for (const auto& [origin, column] : derived_) {
    if (encoding.width > 0 || origin == ColumnEncoding::Origin::EdgeWeight) add(column, origin);
  }
  if (encoding.width == 0) return {};
  encoding.is_sparse = encoding.width >= kNarrowestSparse &&
                       static_cast<double>(counter.count) <=
                           kSparseShare * static_cast<double>(rows * encoding.width);
  return encoding;
}

Features TableInputs::encode(const FeatureEncoding& encoding, DType dtype,
                             std::vector<std::string>& notes) const {
  const Tensor dense = encoding.is_sparse ? Tensor() : zeros({rows_, encoding.width}, dtype);
  FeatureSink sink{.width = encoding.width,
                   .dense = address(dense),
                   .dtype = dtype,
                   .keeps_entries = encoding.is_sparse};
  for (const ColumnEncoding& column : encoding.columns) {
    if (const int64_t others = encode_column(column, find(column), rows_, sink); others > 0) {
      notes.push_back(
          fmt::format("In the column {}, {}s whose category is rare or absent in the "
                      "training rows count as other: {}",
                      in_quotes(column.name), noun_, others));
    }
    sink.first += column.width();
  }
  if (dense.defined()) return dense;
  return SparseMatrix::from_coo(tensor(sink.rows), tensor(sink.features),
                                tensor(sink.values).to(dtype), rows_, encoding.width)
      .coalesce();
}

}  // namespace gnn::detail
