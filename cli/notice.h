#pragma once

#include <gnn/ranks/ranks.h>

#include <cstdio>
#include <string>

namespace gnn::cli {

/// Writes to stderr, on rank 0 alone. If nobody reads it any more, the work must still go on and be
/// saved.
inline void notice(const std::string& text) {
  if (rank() == 0) std::fputs(text.c_str(), stderr);
}

}  // namespace gnn::cli
