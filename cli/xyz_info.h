#pragma once

#include "cli/commands.h"

namespace gnn::cli {

/// What info does with an XYZ file.
void xyz_info(const std::string& path, const Flags& flags);

}  // namespace gnn::cli
