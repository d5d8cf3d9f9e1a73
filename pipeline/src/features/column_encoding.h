#pragma once

#include <gnn/pipeline/feature_encoder.h>

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

/// Of width 0 if the column is the same in all rows.
ColumnEncoding fit_column(const Column& column, const std::vector<bool>& is_training);

/// Takes the features that are not zero: into a dense matrix, into a list, or only to count them.
struct FeatureSink {
  void add(int64_t row, int64_t feature, double value) {
    if (value == 0) return;
    ++count;
    if (dense != nullptr) store_as(dense, dtype, row * width + first + feature, value);
    if (!keeps_entries) return;
    rows.push_back(row);
    features.push_back(first + feature);
    values.push_back(value);
  }

  int64_t width = 0;
  /// The place of the current column's first feature.
  int64_t first = 0;
  void* dense = nullptr;
  DType dtype = DType::Float32;
  bool keeps_entries = false;
  std::vector<int64_t> rows = {}, features = {};
  std::vector<double> values = {};
  int64_t count = 0;
};

/// Returns the count of rows with a category that has no feature of its own.
int64_t encode_column(const ColumnEncoding& encoding, const Column& column, int64_t rows,
                      FeatureSink& sink);

}  // namespace gnn::detail
