#pragma once

// Sharing tensors with other libraries, with no copy. Include <dlpack/dlpack.h> for the struct.
// Ordering the two sides' work on a GPU is up to the caller.

#include <gnn/core/tensor.h>

struct DLManagedTensor;

namespace gnn {

/// The elements stay alive until the receiver calls the deleter. A graph's own indices are
/// read-only, and so are copied.
DLManagedTensor* to_dlpack(const Tensor& tensor);

/// Takes `managed` over, and calls its deleter when the last view is gone. If this throws, it still
/// belongs to the caller.
Tensor from_dlpack(DLManagedTensor* managed);

}  // namespace gnn
