#pragma once

#include <nlohmann/json.hpp>

namespace gnn::detail {

struct JsonLimits {
  int depth = 16, values = 1 << 22;
};

/// Checks the limits first, since a byte of text may take 80 of memory. `what` is "a header", for
/// the error that says that `file` has one that is past them. Other faults throw the library's own
/// exception.
nlohmann::json parse_json(std::string_view file, std::string_view what, const std::string& text,
                          const JsonLimits& limits);

/// Its message, without the library's code for it.
std::string cause_of(const nlohmann::json::exception& error);

}  // namespace gnn::detail
