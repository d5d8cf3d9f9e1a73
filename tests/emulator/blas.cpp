// Stands in for cuBLAS and cuBLASLt, with their column-major conventions and their rules.

#include <cublasLt.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "gnn/internal/backend/scalars.h"
#include "tests/emulator/data_types.h"
#include "tests/emulator/driver.h"

using namespace emulator;

struct cublasContext {
  int device;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

namespace {

using gnn::detail::load_as;
using gnn::detail::reinterpret_bits;

bool is_aligned(const void* address, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) % bytes == 0;
}

struct Matrix {
  const void* data;
  cublasLtMatrixLayoutOpaque_t stored;
  bool transposed = false;

  int64_t rows() const { return transposed ? stored.columns : stored.rows; }
  int64_t columns() const { return transposed ? stored.rows : stored.columns; }
  int64_t place(int64_t item, int64_t row, int64_t column) const {
    if (transposed) std::swap(row, column);
    return item * stored.batch_stride + column * stored.leading + row;
  }

  void check() const {
    require(stored.leading >= std::max<int64_t>(1, stored.rows),
            "cuBLAS: a leading dimension is too small");
    const size_t element = size_of(dtype_of(stored.type));
    require(is_aligned(data, element), "cuBLAS: a matrix is not aligned to its elements");
    require_on_device(data, (place(stored.batch - 1, rows() - 1, columns() - 1) + 1) * element,
                      "cuBLAS: a matrix is not within an allocation of the device");
  }

  template <class T>
  std::vector<T> packed_columns(int64_t item, bool tf32) const {
    std::vector<T> values(rows() * columns());
    T* next = values.data();
    for (int64_t column = 0; column < columns(); ++column) {
      for (int64_t row = 0; row < rows(); ++row) {
        const auto value = load_as<T>(data, dtype_of(stored.type), place(item, row, column));
        const uint32_t rounded =
            (reinterpret_bits<uint32_t>(static_cast<float>(value)) + 0x1000U) & 0xffffe000U;
        *next++ = tf32 && !std::isnan(value) ? reinterpret_bits<float>(rounded) : value;
      }
    }
    return values;
  }
};

/// d = epilogue(alpha a b + beta c).
struct Product {
  Matrix a, b, c, d;
  double alpha, beta;
  cublasLtMatmulDescOpaque_t operation;
  void* workspace;
  size_t workspace_bytes;

  bool has(cublasLtEpilogue_t step) const { return (operation.epilogue & step) != 0; }

  void operator()() const { d.stored.type == CUDA_R_64F ? compute<double>() : compute<float>(); }

  template <class T>
  void compute() const {
    const gnn::DType dtype = dtype_of(d.stored.type);
    const bool tf32 = operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32;
    const int64_t m = a.rows(), k = a.columns();
    if (workspace_bytes > 0) std::memset(workspace, 0xff, std::min<size_t>(workspace_bytes, 256));
    std::vector<T> column(m);
    for (int64_t item = 0; item < d.stored.batch; ++item) {
      const std::vector<T> left = a.packed_columns<T>(item, tf32);
      const std::vector<T> right = b.packed_columns<T>(item, tf32);
      for (int64_t j = 0; j < d.columns(); ++j) {
        T* __restrict sums = column.data();
        std::fill_n(sums, m, 0);
        for (int64_t p = 0; p < k; ++p) {
          const T* terms = &left[p * m];
          const T factor = right[j * k + p];
          for (int64_t i = 0; i < m; ++i) sums[i] += terms[i] * factor;
        }
        for (int64_t i = 0; i < m; ++i) {
          T value = T(alpha) * sums[i];
          if (beta != 0) value += T(beta) * load_as<T>(c.data, dtype, c.place(item, i, j));
          if (has(CUBLASLT_EPILOGUE_BIAS)) value += load_as<T>(operation.bias, dtype, i);
          // The manual says max(x, 0), and does not promise to keep a NaN.
          if (has(CUBLASLT_EPILOGUE_RELU)) value = value > 0 ? value : 0;
          gnn::detail::store_as(const_cast<void*>(d.data), dtype, d.place(item, i, j), value);
        }
      }
    }
  }
};

cublasStatus_t start(const char* name, const cublasContext& handle, cudaStream_t stream,
                     const Product& product) {
  const LockedDriver driver;
  require(handle.device == driver->context(), "cuBLAS: the handle belongs to another device");
  const auto& [a, b, c, d] = std::tie(product.a, product.b, product.c, product.d);
  const cudaDataType_t type = d.stored.type;
  for (const Matrix* matrix : {&a, &b, &c, &d}) {
    require(matrix->stored.type == type && matrix->stored.batch == d.stored.batch,
            "cuBLAS: the matrices differ in type or number");
    matrix->check();
  }
  require(a.columns() == b.rows() && a.rows() == d.rows() && b.columns() == d.columns(),
          "cuBLAS: the shapes do not match");
  require(d.stored.batch == 1 || d.stored.batch_stride > d.place(0, d.rows() - 1, d.columns() - 1),
          "cuBLAS: the results of a batch overlap");
  const bool tf32 = product.operation.compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  require((product.operation.compute == CUBLAS_COMPUTE_64F) == (type == CUDA_R_64F),
          "cuBLAS: float64 matrices, and only they, are summed in float64");
  require(!tf32 || type == CUDA_R_32F, "cuBLAS: TF32 needs fp32 matrices");
  require(driver->gpus[handle.device].capability >= 80 || (!tf32 && type != CUDA_R_16BF),
          "cuBLAS: TF32 and bf16 need compute capability 8.0");
  if (product.workspace_bytes > 0) {
    require(is_aligned(product.workspace, 256), "cuBLAS: the workspace needs 256-byte alignment");
    require_on_device(product.workspace, product.workspace_bytes,
                      "cuBLAS: the workspace is not within an allocation of the device");
  }
  call_library(name, stream, product);
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t assign(T& attribute, const void* value, size_t bytes) {
  require(bytes == sizeof(T), "cuBLASLt: an attribute has another size");
  std::memcpy(static_cast<void*>(&attribute), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

double scalar(const void* value, cublasComputeType_t compute) {
  return compute == CUBLAS_COMPUTE_64F ? *static_cast<const double*>(value)
                                       : *static_cast<const float*>(value);
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t) { return "an error of the emulated cuBLAS"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  const LockedDriver driver;
  driver->require_no_strict_capture();
  *handle = new cublasContext{driver->context()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const LockedDriver driver;
  require(handle->device == driver->context(), "cuBLAS: the handle belongs to another device");
  driver->wait_for_device();
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->math = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return cublasSetWorkspace(handle, nullptr, 0);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  handle->workspace = workspace;
  handle->workspace_bytes = bytes;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_op,
                                          cublasOperation_t b_op, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType_t a_type,
                                          int lda, long long a_stride, const void* b,
                                          cudaDataType_t b_type, int ldb, long long b_stride,
                                          const void* beta, void* c, cudaDataType_t c_type, int ldc,
                                          long long c_stride, int batch,
                                          cublasComputeType_t compute, cublasGemmAlgo_t) {
  require(handle->workspace != nullptr || !LockedDriver()->stream(handle->stream)->capture,
          "cuBLAS: in a capture it would allocate; set a workspace after the stream");
  require(c_type == CUDA_R_32F || handle->math == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
          "cuBLAS: it may join partial sums in half precision");
  const auto matrix = [batch](const void* data, cudaDataType_t type, cublasOperation_t op,
                              uint64_t rows, uint64_t columns, int leading, int64_t stride) {
    if (op == CUBLAS_OP_T) std::swap(rows, columns);
    return Matrix{data, {type, rows, columns, leading, batch, stride}, op == CUBLAS_OP_T};
  };
  const Matrix result = matrix(c, c_type, CUBLAS_OP_N, m, n, ldc, c_stride);
  return start("cublasGemmStridedBatchedEx", *handle, handle->stream,
               {.a = matrix(a, a_type, a_op, m, k, lda, a_stride),
                .b = matrix(b, b_type, b_op, k, n, ldb, b_stride),
                .c = result,
                .d = result,
                .alpha = scalar(alpha, compute),
                .beta = scalar(beta, compute),
                .operation = {compute},
                .workspace = handle->workspace,
                .workspace_bytes = handle->workspace_bytes});
}

cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t operation, cublasComputeType_t compute,
                                      cudaDataType_t scale_type) {
  require(scale_type == CUDA_R_32F, "cuBLASLt: sums in fp32 need alpha and beta in fp32");
  *operation = {compute};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void* value, size_t bytes) {
  switch (attribute) {
    case CUBLASLT_MATMUL_DESC_TRANSA: return assign(operation->a_op, value, bytes);
    case CUBLASLT_MATMUL_DESC_TRANSB: return assign(operation->b_op, value, bytes);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return assign(operation->epilogue, value, bytes);
    default: return assign(operation->bias, value, bytes);
  }
}

cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType_t type,
                                        uint64_t rows, uint64_t columns, int64_t leading) {
  *layout = {type, rows, columns, leading};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void* value, size_t bytes) {
  return attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT
             ? assign(layout->batch, value, bytes)
             : assign(layout->batch_stride, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference) {
  *preference = {};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t bytes) {
  switch (attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
      return assign(preference->workspace_bytes, value, bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
      return assign(preference->reductions, value, bytes);
    default:
      return assign(preference->alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES],
                    value, bytes);
  }
}

// The manual does not promise an algorithm for every shape. This has none for a single row.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t* results,
                                              int* found) {
  require(wanted > 0, "cuBLASLt: at least one algorithm must be asked for");
  if (d->rows == 1) return CUBLAS_STATUS_NOT_SUPPORTED;
  results[0] = {*preference};
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t c_layout, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const Product product = {.a = {a, *a_layout, operation->a_op == CUBLAS_OP_T},
                           .b = {b, *b_layout, operation->b_op == CUBLAS_OP_T},
                           .c = {c, *c_layout},
                           .d = {d, *d_layout},
                           .alpha = scalar(alpha, operation->compute),
                           .beta = scalar(beta, operation->compute),
                           .operation = *operation,
                           .workspace = workspace,
                           .workspace_bytes = workspace_bytes};
  const uint32_t* alignment = algorithm->alignments;
  for (const void* matrix : std::initializer_list<const void*>{a, b, c, d}) {
    require(is_aligned(matrix, *alignment++), "cuBLASLt: a matrix is less aligned than promised");
  }
  require(workspace_bytes >= algorithm->workspace_bytes,
          "cuBLASLt: the workspace is smaller than promised");
  require(d_layout->type == CUDA_R_32F ||
              (algorithm->reductions & ~uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}) == 0,
          "cuBLASLt: it may join partial sums in half precision");
  if (product.has(CUBLASLT_EPILOGUE_BIAS)) {
    require_on_device(operation->bias, d_layout->rows * size_of(dtype_of(d_layout->type)),
                      "cuBLASLt: the bias is not within an allocation of the device");
  }
  return start(product.has(CUBLASLT_EPILOGUE_RELU) ? "cublasLtMatmul with ReLU" : "cublasLtMatmul",
               *reinterpret_cast<cublasHandle_t>(handle), stream, product);
}
