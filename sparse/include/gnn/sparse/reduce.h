#pragma once

#include <string_view>

namespace gnn {

/// How the values that meet in one row are combined. A row that gets none is 0, or 1 for a product.
/// In a maximum or minimum NaN wins, and the first of equal values gets the whole gradient.
enum class Reduce { Sum, Mean, Max, Min, Prod };

std::string_view to_string(Reduce reduce);

}  // namespace gnn
