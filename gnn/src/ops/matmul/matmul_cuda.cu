#include "gnn/src/ops/matmul/gpu_blas.h"
#include "gnn/src/ops/matmul/matmul_kernel.h"

namespace gnn::detail {

// A row-major matrix is its own transpose in column-major order, so cuBLAS computes outᵀ = bᵀ aᵀ.
void GemmKernel::run_cuda() const {
  const auto matrix = [](const GemmOperand& operand) {
    return BlasProduct::Matrix{operand.data, operand.transposed, static_cast<int>(operand.leading),
                               operand.batch_stride};
  };
  gpu_blas_multiply({.dtype = dtype,
                     .tf32 = allows_tf32 && dtype == DType::Float32,
                     .batch = static_cast<int>(batch),
                     .m = static_cast<int>(n),
                     .n = static_cast<int>(m),
                     .k = static_cast<int>(k),
                     .a = matrix(b),
                     .b = matrix(a),
                     .beta = 0,
                     .c = out,
                     .workspace = workspace,
                     .workspace_bytes = workspace_bytes,
                     .bias = bias,
                     .relu = epilogue.relu});
}

}  // namespace gnn::detail
