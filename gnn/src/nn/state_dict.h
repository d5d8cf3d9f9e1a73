#pragma once

#include <gnn/nn/module.h>

namespace gnn::detail {

/// What keeps `state` from being loaded into `module`, a line for each fault.
std::vector<std::string> misfits(const Module& module, const StateDict& state);

/// Throws an error that lists them, if there are any.
void refuse_misfits(std::string_view op, const std::vector<std::string>& faults);

}  // namespace gnn::detail
