#pragma once

#include <string>
#include <string_view>

namespace gnn::detail {

/// Names of devices, precisions and the like ignore letter case.
inline std::string lower_case(std::string_view name) {
  std::string result(name);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

}  // namespace gnn::detail
