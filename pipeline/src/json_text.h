#pragma once

#include <nlohmann/json.hpp>

namespace gnn::detail {

/// Names from a graph file need not be UTF-8.
inline std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace gnn::detail
