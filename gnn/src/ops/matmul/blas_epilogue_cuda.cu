#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/matmul/gpu_blas.h"

namespace gnn::detail {
namespace {

template <class T>
struct BlasEpilogue {
  BlasProduct product;

  __device__ void operator()(int64_t i) const {
    auto value = load_as<T>(product.c, product.dtype, i);
    if (product.bias != nullptr) value += load_as<T>(product.bias, product.dtype, i % product.m);
    store_as(product.c, product.dtype, i, product.relu && value < 0 ? T() : value);
  }
};

}  // namespace

void gpu_blas_epilogue(const BlasProduct& product) {
  with_real_type(product.dtype, [&]<class T>() {
    launch_each(int64_t{product.batch} * product.m * product.n, BlasEpilogue<T>{product});
  });
}

}  // namespace gnn::detail
