#pragma once

#include <nlohmann/json.hpp>

namespace gnn::cli {

/// Keeps its keys in order, for people to read.
using Json = nlohmann::ordered_json;

/// Names from users' files need not be UTF-8.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gnn::cli
