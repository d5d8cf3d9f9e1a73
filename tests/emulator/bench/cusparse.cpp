// Stands in for cuSPARSE, with one algorithm.

#include <cusparse.h>

#include "gnn/internal/backend/scalars.h"
#include "tests/emulator/data_types.h"
#include "tests/emulator/task.h"

struct cusparseContext {};

struct cusparseDnMatDescr {
  int64_t rows, columns, leading;
  void* values;
  gnn::DType dtype;
};

struct cusparseSpMatDescr {
  int64_t rows, columns;
  const int32_t *offsets, *indices;
  const void* values;
  gnn::DType dtype;
};

namespace {

template <class T>
cusparseStatus_t destroy(T* object) {
  delete object;
  return CUSPARSE_STATUS_SUCCESS;
}

void multiply(const cusparseSpMatDescr& a, const cusparseDnMatDescr& b,
              const cusparseDnMatDescr& c) {
  using gnn::detail::load_as;
  for (int64_t row = 0; row < c.rows; ++row) {
    for (int64_t column = 0; column < c.columns; ++column) {
      float sum = 0;
      for (int32_t e = a.offsets[row]; e < a.offsets[row + 1]; ++e) {
        sum += load_as<float>(a.values, a.dtype, e) *
               load_as<float>(b.values, b.dtype, a.indices[e] * b.leading + column);
      }
      gnn::detail::store_as(c.values, c.dtype, row * c.leading + column, sum);
    }
  }
}

}  // namespace

const char* cusparseGetErrorString(cusparseStatus_t) { return "the call is not supported"; }
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return destroy(handle); }
cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix) { return destroy(matrix); }
cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix) { return destroy(matrix); }

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  *handle = new cusparseContext;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                     int64_t leading, void* values, cudaDataType type,
                                     cusparseOrder_t) {
  emulator::require(leading >= columns, "cuSPARSE: a leading dimension is too small");
  *matrix = new cusparseDnMatDescr{rows, columns, leading, values, emulator::dtype_of(type)};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t, void* offsets, void* indices, void* values,
                                   cusparseIndexType_t, cusparseIndexType_t, cusparseIndexBase_t,
                                   cudaDataType type) {
  *matrix = new cusparseSpMatDescr{.rows = rows,
                                   .columns = columns,
                                   .offsets = static_cast<int32_t*>(offsets),
                                   .indices = static_cast<int32_t*>(indices),
                                   .values = values,
                                   .dtype = emulator::dtype_of(type)};
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM_bufferSize(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                         const void*, cusparseSpMatDescr_t, cusparseDnMatDescr_t,
                                         const void*, cusparseDnMatDescr_t, cudaDataType,
                                         cusparseSpMMAlg_t algorithm, size_t* bytes) {
  *bytes = 0;
  return algorithm == CUSPARSE_SPMM_CSR_ALG2 ? CUSPARSE_STATUS_SUCCESS
                                             : CUSPARSE_STATUS_NOT_SUPPORTED;
}

cusparseStatus_t cusparseSpMM_preprocess(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                                         const void*, cusparseSpMatDescr_t, cusparseDnMatDescr_t,
                                         const void*, cusparseDnMatDescr_t, cudaDataType,
                                         cusparseSpMMAlg_t, void*) {
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSpMM(cusparseHandle_t, cusparseOperation_t, cusparseOperation_t,
                              const void* alpha, cusparseSpMatDescr_t a, cusparseDnMatDescr_t b,
                              const void* beta, cusparseDnMatDescr_t c, cudaDataType,
                              cusparseSpMMAlg_t, void*) {
  emulator::require(*static_cast<const float*>(alpha) == 1 && *static_cast<const float*>(beta) == 0,
                    "cuSPARSE: only a plain product is emulated");
  emulator::require(a->rows == c->rows && a->columns == b->rows && b->columns == c->columns,
                    "cuSPARSE: the shapes do not match");
  emulator::call_library("cusparseSpMM", nullptr, [a = *a, b = *b, c = *c] { multiply(a, b, c); });
  return CUSPARSE_STATUS_SUCCESS;
}
