#pragma once

#include <cuda_runtime_api.h>
#include <gnn/base/dtype.h>

namespace emulator {

inline gnn::DType dtype_of(cudaDataType_t type) {
  if (type == CUDA_R_64F) return gnn::DType::Float64;
  if (type == CUDA_R_16F) return gnn::DType::Float16;
  return type == CUDA_R_16BF ? gnn::DType::BFloat16 : gnn::DType::Float32;
}

}  // namespace emulator
