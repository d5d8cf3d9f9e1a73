#include "gnn/internal/backend/gpu_runtime.h"

namespace gnn::detail {
namespace {

__global__ void empty_kernel() {}

}  // namespace

const void* probe_kernel() { return reinterpret_cast<const void*>(empty_kernel); }

}  // namespace gnn::detail
