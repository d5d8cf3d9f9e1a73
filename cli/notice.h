#pragma once

#include <cstdio>
#include <string>

namespace gnn::cli {

/// Writes to stderr. If nobody reads it any more, the work must still go on and be saved.
inline void notice(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace gnn::cli
