#pragma once

#include <nlohmann/json.hpp>

namespace gnn::cli {

/// Names from users' files need not be UTF-8.
inline std::string json_text(const nlohmann::ordered_json& value, int indent = -1) {
  return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace gnn::cli
