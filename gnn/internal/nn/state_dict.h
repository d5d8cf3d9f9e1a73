#pragma once

#include <gnn/nn/module.h>

namespace gnn::detail {

/// What keeps `state` from being loaded into `module`, a line for each fault.
std::vector<std::string> misfits(const Module& module, const StateDict& state);

/// Throws an error that lists them, if there are any.
void refuse_misfits(std::string_view op, const std::vector<std::string>& faults);

/// "a" and "a." both give "a.". An empty prefix stays empty.
inline std::string with_last_dot(std::string_view prefix) {
  return std::string(prefix) + (prefix.empty() || prefix.ends_with('.') ? "" : ".");
}

/// How many loads in this process have replaced a buffer that is a graph or a sparse matrix. Work
/// that was captured before one may still read the old buffer.
uint64_t count_buffer_replacements();

}  // namespace gnn::detail
