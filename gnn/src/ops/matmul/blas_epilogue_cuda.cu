#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/matmul/gpu_blas.h"

namespace gnn::detail {
namespace {

struct BlasEpilogue {
  BlasProduct product;

  __device__ void operator()(int64_t i) const {
    auto value = load_as<float>(product.c, product.dtype, i);
    if (product.bias != nullptr)
      value += load_as<float>(product.bias, product.dtype, i % product.m);
    store_as(product.c, product.dtype, i, product.relu && value < 0 ? 0.0F : value);
  }
};

}  // namespace

void gpu_blas_epilogue(const BlasProduct& product) {
  launch_each(int64_t{product.batch} * product.m * product.n, BlasEpilogue{product});
}

}  // namespace gnn::detail
