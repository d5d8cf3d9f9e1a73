// The emulated GPU has no NCCL, so its tensors go through the host.

#include "train/src/distributed/libraries.h"

namespace gnn::detail {

std::unique_ptr<Collectives> start_nccl(Device, int, int, Collectives&) { return nullptr; }

}  // namespace gnn::detail
