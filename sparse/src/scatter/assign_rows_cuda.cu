#include "gnn/internal/backend/launch.cuh"
#include "sparse/src/scatter/assign_rows_kernel.h"

namespace gnn::detail {
namespace {

template <class T>
struct AssignElement {
  AssignRowsKernel of;

  __device__ void operator()(int64_t place) const {
    static_cast<T*>(of.table)[of.index[place / of.width] * of.width + place % of.width] =
        static_cast<const T*>(of.rows)[place];
  }
};

}  // namespace

void AssignRowsKernel::run_cuda() const {
  with_element_type(dtype, [&]<class T>() { launch_each(count * width, AssignElement<T>{*this}); });
}

}  // namespace gnn::detail
