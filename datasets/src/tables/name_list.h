#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "io/internal/table/unicode.h"

namespace gnn::detail {

/// The first of some names from a file, fit to print in a note or an error.
inline std::string name_list(std::vector<std::string> names) {
  constexpr size_t kShown = 12;
  const bool has_more = names.size() > kShown;
  if (has_more) names.resize(kShown);
  for (std::string& name : names) name = in_quotes(name);
  return fmt::format("{}{}", fmt::join(names, ", "), has_more ? ", ..." : "");
}

}  // namespace gnn::detail
