#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gnn {

using Shape = std::vector<int64_t>;

/// The most dimensions that a tensor may have.
inline constexpr int kMaxDims = 8;

/// "[2, 3]".
std::string to_string(const Shape& shape);

}  // namespace gnn
