#pragma once

// Sharing tensors with other libraries, with no copy. Include <dlpack/dlpack.h> for the structs.

#include <gnn/core/tensor.h>

#include <optional>

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace gnn {

/// The elements stay alive until the receiver calls the deleter. A graph's own indices are
/// read-only, and so are copied.
///
/// On a GPU, `consumer_stream` is the `cudaStream_t` on which the receiver will work. That stream
/// then waits for the work that this thread has queued. Without one, the call itself waits.
DLManagedTensor* to_dlpack(const Tensor& tensor, std::optional<void*> consumer_stream = {});
/// The same in the struct of DLPack 1.0 and later.
DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                              std::optional<void*> consumer_stream = {});

/// Takes ownership of `managed`, and calls its deleter when the last view is gone. If this throws,
/// it still belongs to the caller. On a GPU, ask the producer to make it ready for this thread's
/// stream.
Tensor from_dlpack(DLManagedTensor* managed);
/// The same for DLPack 1.x. A tensor that is flagged as read-only is copied.
Tensor from_dlpack(DLManagedTensorVersioned* managed);

}  // namespace gnn
