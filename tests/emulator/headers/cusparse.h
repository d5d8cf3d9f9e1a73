#pragma once

// The part of cuSPARSE's interface that gnn-bench calls.

#include <cuda_runtime_api.h>

#include <cstdint>

enum cusparseStatus_t { CUSPARSE_STATUS_SUCCESS = 0, CUSPARSE_STATUS_NOT_SUPPORTED = 10 };
enum cusparseOrder_t { CUSPARSE_ORDER_ROW = 2 };
enum cusparseIndexType_t { CUSPARSE_INDEX_32I = 2 };
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO = 0 };
enum cusparseOperation_t { CUSPARSE_OPERATION_NON_TRANSPOSE = 0 };
enum cusparseSpMMAlg_t { CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3 };

using cusparseHandle_t = struct cusparseContext*;
using cusparseDnMatDescr_t = struct cusparseDnMatDescr*;
using cusparseSpMatDescr_t = struct cusparseSpMatDescr*;

const char* cusparseGetErrorString(cusparseStatus_t status);
cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle);
cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t* matrix, int64_t rows, int64_t columns,
                                     int64_t leading, void* values, cudaDataType type,
                                     cusparseOrder_t order);
cusparseStatus_t cusparseDestroyDnMat(cusparseDnMatDescr_t matrix);
cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t entries, void* offsets, void* indices, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t index_type,
                                   cusparseIndexBase_t base, cudaDataType type);
cusparseStatus_t cusparseDestroySpMat(cusparseSpMatDescr_t matrix);

template <class Last>
using CusparseSpmmCall = cusparseStatus_t(cusparseHandle_t, cusparseOperation_t,
                                          cusparseOperation_t, const void* alpha,
                                          cusparseSpMatDescr_t, cusparseDnMatDescr_t,
                                          const void* beta, cusparseDnMatDescr_t, cudaDataType,
                                          cusparseSpMMAlg_t, Last);
CusparseSpmmCall<size_t*> cusparseSpMM_bufferSize;
CusparseSpmmCall<void*> cusparseSpMM_preprocess, cusparseSpMM;
