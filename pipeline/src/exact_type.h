#pragma once

#include <gnn/train/precision.h>

namespace gnn::pipeline {

/// The type in which data and weights are read, before any cast to half: Float32 or Float64.
inline DType exact_type(const Precision& precision) {
  return accumulator_of(precision.input_type());
}

}  // namespace gnn::pipeline
