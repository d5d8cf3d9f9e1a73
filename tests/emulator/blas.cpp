// Stands in for cuBLAS, with its column-major conventions and its rules for the arguments.

#include <algorithm>

#include "gnn/src/backend/scalars.h"
#include "gnn/src/backend/stream.h"
#include "gnn/src/ops/gpu_blas.h"
#include "tests/emulator/device.h"

namespace gnn::detail {
namespace {

float element(const BlasProduct& product, const BlasProduct::Matrix& matrix, int64_t item,
              int64_t row, int64_t column) {
  if (matrix.transposed) std::swap(row, column);
  const auto value = load_as<float>(matrix.data, product.dtype,
                                    item * matrix.batch_stride + column * matrix.leading + row);
  if (!product.tf32) return value;
  return reinterpret_bits<float>((reinterpret_bits<uint32_t>(value) + 0x1000U) & 0xffffe000U);
}

void multiply(const BlasProduct& product) {
  for (int64_t i = 0; i < int64_t{product.batch} * product.n * product.m; ++i) {
    const int64_t item = i / product.m / product.n;
    float total =
        product.beta == 0 ? 0 : product.beta * load_as<float>(product.c, product.dtype, i);
    for (int64_t k = 0; k < product.k; ++k) {
      total += element(product, product.a, item, i % product.m, k) *
               element(product, product.b, item, k, i / product.m % product.n);
    }
    store_as(product.c, product.dtype, i, total);
  }
}

}  // namespace

void gpu_blas_multiply(const BlasProduct& product) {
  using emulator::require;
  require(product.a.leading >= std::max(1, product.a.transposed ? product.k : product.m),
          "cuBLAS: lda is too small");
  require(product.b.leading >= std::max(1, product.b.transposed ? product.n : product.k),
          "cuBLAS: ldb is too small");
  require(!product.tf32 || product.dtype == DType::Float32, "cuBLAS: TF32 needs fp32 matrices");
  require(reinterpret_cast<uintptr_t>(product.workspace) % 256 == 0,
          "cuBLAS: the workspace must be aligned to 256 bytes");
  for (const void* array : {product.a.data, product.b.data, static_cast<const void*>(product.c),
                            static_cast<const void*>(product.workspace)}) {
    require(emulator::is_device_memory(array), "cuBLAS: an array is not on the device");
  }
  emulator::enqueue(current_stream(), [product] { multiply(product); });
}

}  // namespace gnn::detail
