#pragma once

namespace gnn::detail {

/// The GPU that default_device() and "cuda" stand for. A ProcessGroup sets it.
int& default_gpu();

}  // namespace gnn::detail
