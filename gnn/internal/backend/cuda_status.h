#pragma once

#include <cuda_runtime_api.h>

namespace gnn::detail {

/// Throws an Error that names `call` unless it succeeded.
void check_cuda(cudaError_t status, const char* call);

/// Throws OutOfMemory, for memory that NVIDIA's libraries take themselves. They tell no size.
[[noreturn]] void throw_no_room_for(const char* call);

}  // namespace gnn::detail
