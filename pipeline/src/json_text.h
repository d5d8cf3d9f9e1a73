#pragma once

#include <nlohmann/json.hpp>

namespace gnn::pipeline {

/// Keeps its keys in order, for people to read.
using Json = nlohmann::ordered_json;

/// Names from users' files need not be UTF-8.
template <class AnyJson = nlohmann::json>
std::string json_text(const AnyJson& value, int indent = -1) {
  if constexpr (requires { value.dump(); }) {
    return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
  } else {
    return json_text(nlohmann::json(value), indent);
  }
}

}  // namespace gnn::pipeline
