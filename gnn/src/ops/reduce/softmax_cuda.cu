// A group of lanes takes a row, and joins its maximum and its sum by shuffles.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/ops/map_functors.h"
#include "gnn/src/ops/reduce/softmax_kernel.h"

namespace gnn::detail {
namespace {

__global__ void softmax_kernel(SoftmaxKernel softmax, int lanes) {
  const int64_t row = thread_index() / lanes;
  const int64_t begin = row * softmax.width + thread_index() % lanes;
  const int64_t end = row < softmax.rows ? (row + 1) * softmax.width : 0;
  const auto at = [&](int64_t i) { return load_as<float>(softmax.x, softmax.x_dtype, i); };

  float largest = -INFINITY;
  for (int64_t i = begin; i < end; i += lanes) largest = functor::Maximum()(largest, at(i));
  largest = warp_reduce(largest, lanes, functor::Maximum());
  float total = 0;
  for (int64_t i = begin; i < end; i += lanes) total += expf(at(i) - largest);
  total = warp_reduce(total, lanes, functor::Add());
  for (int64_t i = begin; i < end; i += lanes) {
    const float shifted = at(i) - largest;
    store_as(softmax.out, softmax.out_dtype, i,
             softmax.logarithm ? shifted - logf(total) : expf(shifted) / total);
  }
}

}  // namespace

void SoftmaxKernel::run_cuda() const {
  const int lanes = lanes_for(width);
  launch(softmax_kernel, rows * lanes, *this, lanes);
}

}  // namespace gnn::detail
