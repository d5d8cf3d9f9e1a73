#pragma once

#include <string_view>

namespace gnn {

/// How the values of one group are combined. An empty group gives 0, or 1 for a product. A maximum
/// or minimum is NaN if any value is. In a tie, the first (the argmax) gets the whole gradient.
enum class Reduce { Sum, Mean, Max, Min, Prod };

std::string_view to_string(Reduce reduce);

}  // namespace gnn
