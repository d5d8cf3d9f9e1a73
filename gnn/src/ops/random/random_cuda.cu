// A thread takes one Philox block, and with it eight elements of a dropout.

#include "gnn/internal/backend/launch.cuh"
#include "gnn/internal/ops/random_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
__global__ void dropout_kernel(DropoutKernel dropout) {
  constexpr int kCount = DropMask::kPerBlock;
  const int64_t first = thread_index() * kCount;
  if (first >= dropout.count) return;
  const T* x = static_cast<const T*>(dropout.x) + first;
  T* out = static_cast<T*>(dropout.out) + first;
  const RandomWords words = philox(dropout.mask.key.resolved(), thread_index());
  const auto draw = [&](int i) { return DropMask::draw(words, i); };

  if (first + kCount <= dropout.count && reinterpret_cast<uintptr_t>(x) % 16 == 0) {
    Pack<float, kCount> values = load_pack<float, kCount>(x);
    GNN_UNROLL
    for (int i = 0; i < kCount; ++i) values.at[i] = dropout.mask.apply(values.at[i], draw(i));
    return store_pack(out, values);
  }
  GNN_UNROLL
  for (int i = 0; i < kCount; ++i) {
    if (first + i < dropout.count) {
      out[i] = convert<T>(dropout.mask.apply(convert<float>(x[i]), draw(i)));
    }
  }
}

}  // namespace

void RandomKernel::run_cuda() const { launch_each(blocks(), *this); }
void RandomIntegersKernel::run_cuda() const { launch_each(ceil_div(count, 2), *this); }

void DropoutKernel::run_cuda() const {
  with_float_storage(dtype, [&]<class T>() {
    launch(dropout_kernel<T>, ceil_div(count, DropMask::kPerBlock), *this);
  });
}

}  // namespace gnn::detail
