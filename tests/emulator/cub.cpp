// Stands in for gnn/src/indexing/vendor/index_cub.cu, which only nvcc can compile, call for call.

#include "gnn/internal/backend/stream.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "tests/emulator/driver.h"

namespace gnn::detail {
namespace {

template <class T>
void require_array(const T* array, int64_t count) {
  if (count == 0) return;
  emulator::require_on_device(array, count * sizeof(T), "CUB: an array is not on the device");
}

}  // namespace

void SortKernel::run_cuda() const {
  require_array(index, count);
  require_array(offsets, size + 1);
  if (order != nullptr) {
    require_array(order, count);
    // These two only count: the CPU's kernel does the work of all three.
    emulator::call_library("thrust::sequence", current_stream(), [] {});
    emulator::call_library("cub::DeviceRadixSort", current_stream(), [] {});
  }
  emulator::call_library("thrust::lower_bound", current_stream(), [*this] { run_cpu(); });
}

void SelectKernel::run_cuda() const {
  require_array(mask, count);
  emulator::call_library("cub::DeviceSelect", current_stream(), [*this] { run_cpu(); });
}

void ScanKernel::run_cuda() const {
  require_array(terms, count);
  require_array(out, count);
  emulator::call_library("cub::DeviceScan", current_stream(), [*this] { run_cpu(); });
}

}  // namespace gnn::detail
