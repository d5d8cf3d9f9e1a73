#include "io/internal/pickled_matrix.h"

#include <algorithm>

#include "gnn/internal/base/check.h"
#include "io/internal/pickled_numpy.h"

namespace gnn::detail {
namespace {

PickledMatrix empty_matrix(const std::vector<int64_t>& shape, std::string_view file) {
  GNN_CHECK(shape.size() == 2, file, "expected a matrix, found {} dimensions", shape.size());
  GNN_CHECK(shape[0] >= 0 && shape[1] > 0, file, "a matrix cannot have {} rows and {} columns",
            shape[0], shape[1]);
  return {shape[0], shape[1], {0}, {}, {}};
}

PickledMatrix read_dense(PickleValue value) {
  const NumpyArray<float> array = read_numpy_array<float>(value);
  PickledMatrix matrix = empty_matrix(array.shape, value.file());
  for (int64_t row = 0; row < matrix.num_rows; ++row) {
    for (int64_t column = 0; column < matrix.num_columns; ++column) {
      const float element = array.values[row * matrix.num_columns + column];
      if (element == 0) continue;
      matrix.columns.push_back(column);
      matrix.values.push_back(element);
    }
    matrix.row_starts.push_back(std::ssize(matrix.columns));
  }
  return matrix;
}

PickledMatrix read_csr(PickleValue value) {
  const std::string& file = value.file();
  const PickleValue fields = value.state();
  const PickleValue extents = fields.at("_shape");
  std::vector<int64_t> shape;
  shape.reserve(extents.size());
  for (size_t d = 0; d < extents.size(); ++d) shape.push_back(read_integer(extents[d]));

  PickledMatrix matrix = empty_matrix(shape, file);
  matrix.row_starts = read_numpy_array<int64_t>(fields.at("indptr")).values;
  matrix.columns = read_numpy_array<int64_t>(fields.at("indices")).values;
  matrix.values = read_numpy_array<float>(fields.at("data")).values;

  const std::vector<int64_t>& starts = matrix.row_starts;
  GNN_CHECK(std::ssize(starts) - 1 == matrix.num_rows, file,
            "is damaged: a matrix of {} rows has {} row offsets", matrix.num_rows, starts.size());
  GNN_CHECK(matrix.columns.size() == matrix.values.size(), file,
            "is damaged: a matrix has {} column indices for {} values", matrix.columns.size(),
            matrix.values.size());
  GNN_CHECK(starts.front() == 0 && std::is_sorted(starts.begin(), starts.end()) &&
                starts.back() == std::ssize(matrix.values),
            file, "is damaged: a matrix's row offsets do not rise from 0 to its {} values",
            matrix.values.size());
  for (const int64_t column : matrix.columns) {
    GNN_CHECK(column >= 0 && column < matrix.num_columns, file,
              "is damaged: column {} lies outside a matrix of {} columns", column,
              matrix.num_columns);
  }
  return matrix;
}

}  // namespace

PickledMatrix read_matrix(PickleValue value) {
  if (is_numpy_array(value)) return read_dense(value);
  value.expect(value.is_call_of("csr_matrix") || value.is_call_of("csr_array"),
               "a SciPy CSR matrix or a NumPy array");
  return read_csr(value);
}

}  // namespace gnn::detail
