// Stands in for gnn/src/indexing/vendor/index_cub.cu, which only nvcc can compile, call for call.

#include <algorithm>
#include <numeric>
#include <vector>

#include "gnn/internal/backend/stream.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/src/indexing/sort_kernel.h"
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

void SortRowsKernel::run_cuda() const {
  require_array(static_cast<const char*>(keys.values), rows * length * size_of(keys.dtype));
  require_array(order, rows * kept);
  emulator::call_library("cub::DeviceRadixSort", current_stream(), [*this] {
    std::vector<int64_t> places(length);
    for (int64_t row = 0; row < rows; ++row) {
      std::iota(places.begin(), places.end(), row * length);
      std::ranges::sort(places, {}, [&](int64_t place) { return std::pair(keys(place), place); });
      std::copy_n(places.begin(), kept, order + row * kept);
    }
  });
}

void CumsumKernel::run_cuda() const {
  emulator::require(inner == 1 && size_of(dtype) == 8, "CUB: a scan takes rows of double or int64");
  require_array(static_cast<const int64_t*>(x), outer * length);
  require_array(static_cast<const int64_t*>(out), outer * length);
  emulator::call_library("cub::DeviceScan", current_stream(), [*this] {
    with_compute_type(dtype, [&]<class T>() {
      for (int64_t first = 0; first < outer * length; first += length) {
        const T* row = static_cast<const T*>(x) + first;
        std::partial_sum(row, row + length, static_cast<T*>(out) + first);
      }
    });
  });
}

}  // namespace gnn::detail
