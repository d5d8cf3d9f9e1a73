#include "gnn/internal/backend/launch.cuh"
#include "gnn/src/linalg/distance_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
struct OneDistance {
  DistanceKernel of;

  __device__ void operator()(int64_t i) const {
    T distance = 0;
    of.measure(i / of.columns, i % of.columns, 1, &distance);
    static_cast<T*>(of.out)[i] = distance;
  }
};

}  // namespace

void DistanceKernel::run_cuda() const {
  with_real_type(dtype,
                 [&]<class T>() { launch_each(batch * rows * columns, OneDistance<T>{*this}); });
}

}  // namespace gnn::detail
