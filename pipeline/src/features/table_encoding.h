#pragma once

// The columns of a table as features, each by its own kind.

#include <gnn/pipeline/feature_encoder.h>

#include <map>

namespace gnn::detail {

/// Features with at most this share of values that are not zero are stored sparse, and a column
/// with as few is not centred.
inline constexpr double kSparseShare = 0.15;
/// Narrower features are faster dense.
inline constexpr int64_t kNarrowestSparse = 16;

/// A table's columns, and those that follow from the graph.
class TableInputs {
 public:
  /// `columns` must outlive it.
  TableInputs(const std::vector<Column>& columns, int64_t rows, std::string_view noun);
  void add(ColumnEncoding::Origin origin, std::string name, std::vector<double> numbers);

  /// The encoding is Absent if no column of the table itself, or no weight, varies. If the
  /// ranks have divided the rows, each calls it, and holds one whole column at a time.
  FeatureEncoding fit(std::vector<bool> is_training, bool is_divided = false) const;
  Features encode(const FeatureEncoding& encoding, DType dtype,
                  std::vector<std::string>& notes) const;

 private:
  const Column& find(const ColumnEncoding& encoding) const;

  const std::vector<Column>& columns_;
  std::vector<std::pair<ColumnEncoding::Origin, Column>> derived_;
  std::map<std::string, const Column*> by_name_, by_folded_name_;
  int64_t rows_;
  std::string_view noun_;
};

}  // namespace gnn::detail
