#pragma once

#include <string_view>

namespace gnn {

/// How the values that meet in one row are combined. A row that gets none is zero.
enum class Reduce { Sum, Mean };

std::string_view to_string(Reduce reduce);

}  // namespace gnn
