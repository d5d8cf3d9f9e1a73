#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "io/internal/pickle.h"

namespace gnn::detail {

/// What NumPy arrays and scalars, SciPy CSR matrices and dicts of lists are pickled with, under
/// their names in Python 2 and 3, NumPy 1 and 2, and old and new SciPy.
std::span<const PickleGlobal> numpy_globals();

template <class T>
struct NumpyArray {
  std::vector<int64_t> shape;
  std::vector<T> values;  ///< row-major
};

bool is_numpy_array(PickleValue value);

/// An array of up to two dimensions, in either memory order and byte order. T is float, which
/// takes bool, integers, float32 and float64, or int64_t, which takes no floats.
template <class T>
NumpyArray<T> read_numpy_array(PickleValue value);

/// A Python or NumPy integer.
int64_t read_integer(PickleValue value);

}  // namespace gnn::detail
