#pragma once

#include <gnn/train/precision.h>

namespace gnn::pipeline {

/// The type in which data and weights are read, before any cast to half: Float32 or Float64.
inline DType exact_type(const Precision& precision) {
  return accumulator_of(precision.input_type());
}

/// A column whose deviation is below this share of its mean is constant, but for rounding.
inline double least_relative_deviation(DType dtype) {
  return dtype == DType::Float64 ? 1e-13 : 1e-6;
}

}  // namespace gnn::pipeline
