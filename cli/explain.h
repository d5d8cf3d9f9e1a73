#pragma once

#include <gnn/pipeline/explain_node.h>

#include "cli/commands.h"

namespace gnn::cli {

/// `request` has what only this command's flags set.
void explain(const Flags& flags, NodeExplanationRequest request);

}  // namespace gnn::cli
