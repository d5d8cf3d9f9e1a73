// Each result has a group of lanes. Along the last dimension the group strides over its chunk and
// joins by shuffles; along any other it is one lane, and neighbouring threads read neighbours.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/ops/reduce/reduce_kernel.h"

namespace gnn::detail {
namespace {

template <class T, class F, class Term>
__global__ void reduce_kernel(ReduceShape shape, int lanes, F join, Term term) {
  const int64_t chunks = shape.chunks();
  const int64_t result = thread_index() / lanes;
  const int lane = static_cast<int>(thread_index() % lanes);
  const bool is_used = result < shape.outer * chunks * shape.inner;
  const int64_t item = result / shape.inner;
  const int64_t start = item % chunks * shape.chunk;
  const int64_t rows = is_used ? smaller(shape.chunk, shape.length - start) : 0;
  const int64_t first = (item / chunks * shape.length + start) * shape.inner + result % shape.inner;
  T total =
      lane < rows ? term(load_as<T>(shape.x, shape.x_dtype, first + lane * shape.inner)) : T();
  for (int64_t row = lane + lanes; row < rows; row += lanes) {
    total = join(total, term(load_as<T>(shape.x, shape.x_dtype, first + row * shape.inner)));
  }
  // Lanes past the end hold nothing, so no identity element is needed.
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    const T other = __shfl_xor_sync(0xffffffffU, total, distance);
    if (lane + distance < rows) total = join(total, other);
  }
  if (is_used && lane == 0) store_as(shape.out, shape.out_dtype, result, shape.finish(total));
}

}  // namespace

void ReduceKernel::run_cuda() const {
  const int lanes = shape.inner == 1 ? lanes_for(shape.length) : 1;
  visit([&]<class F, class Term, class T>(F f, Term term, T) {
    launch(reduce_kernel<T, F, Term>, shape.outer * shape.chunks() * shape.inner * lanes, shape,
           lanes, f, term);
  });
}

}  // namespace gnn::detail
