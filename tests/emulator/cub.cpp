// Stands in for CUB and Thrust.

#include "gnn/src/backend/stream.h"
#include "sparse/src/index_kernel.h"
#include "tests/emulator/device.h"

namespace gnn::detail {

void SortKernel::run_cuda() const {
  emulator::enqueue(current_stream(), [*this] { run_cpu(); });
}

void SelectKernel::run_cuda() const {
  emulator::enqueue(current_stream(), [*this] { run_cpu(); });
}

void ScanKernel::run_cuda() const {
  emulator::enqueue(current_stream(), [*this] { run_cpu(); });
}

}  // namespace gnn::detail
