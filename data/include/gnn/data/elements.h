#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gnn {

/// Oganesson's. The number 0, with the symbol "X", is an atom of no element, as in ASE.
inline constexpr int64_t kMaxAtomicNumber = 118;

/// "Cu" for 29. Throws for a number outside 0 to 118.
std::string_view element_symbol(int64_t atomic_number);

/// 29 for "Cu", in any letter case, and nothing for a word that is no element's symbol.
std::optional<int64_t> atomic_number(std::string_view symbol);

}  // namespace gnn
