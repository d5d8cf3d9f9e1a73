#include "gnn/internal/base/config.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

using Json = nlohmann::json;

constexpr double kMaxInteger = 2147483647;

}  // namespace

Json parse_config(std::string_view op, std::string_view text) {
  GNN_CHECK(text.size() <= kMaxConfigBytes, op, "a configuration has at most {} bytes, got {}",
            kMaxConfigBytes, text.size());
  std::vector<std::set<std::string>> open_objects;
  const auto refuse_repeats = [&](int, Json::parse_event_t event, const Json& value) {
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key) {
      const bool is_new = open_objects.back().insert(lower_case(value.get<std::string>())).second;
      GNN_CHECK(is_new, op, "the key {} stands twice", value.dump());
    }
    return true;
  };
  try {
    Json parsed = Json::parse(text, refuse_repeats);
    GNN_CHECK(parsed.is_object(), op, "needs a JSON object, got a JSON {}", parsed.type_name());
    return parsed;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(fmt::format("{}: this is not JSON: {}", op, cause.substr(cause.find(' ') + 1)));
  }
}

Config::Config(std::string where, const Json& object) : where_(std::move(where)) {
  for (auto item = object.begin(); item != object.end(); ++item) {
    values_[lower_case(item.key())] = &item.value();
  }
}

const Json* Config::find(std::string_view key) {
  if (std::ranges::find(asked_, key) == asked_.end()) asked_.push_back(key);
  const auto found = values_.find(key);
  return found == values_.end() || found->second->is_null() ? nullptr : found->second;
}

bool Config::is_null(std::string_view key) const {
  const auto found = values_.find(key);
  return found != values_.end() && found->second->is_null();
}

void Config::read(std::string_view key, bool& into) {
  // PyG would take null for false, which is seldom the default.
  if (is_null(key)) refuse(key, "true or false");
  if (const Json* value = find(key)) {
    if (!value->is_boolean()) refuse(key, "true or false");
    into = value->get<bool>();
  }
}

void Config::read(std::string_view key, int64_t& into) {
  if (const Json* value = find(key)) {
    const double number = value->is_number() ? value->get<double>() : NAN;
    if (number != std::floor(number)) refuse(key, "a whole number");
    if (std::abs(number) > kMaxInteger) refuse(key, "below 2^31");
    into = static_cast<int64_t>(number);
  }
}

void Config::read(std::string_view key, double& into) {
  if (const Json* value = find(key)) {
    if (!value->is_number()) refuse(key, "a number");
    into = value->get<double>();
  }
}

void Config::read(std::string_view key, std::string& into) {
  if (const Json* value = find(key)) {
    if (!value->is_string()) refuse(key, "a name in quotes");
    into = value->get<std::string>();
  }
}

Config Config::nested(std::string_view key) {
  const Json* value = find(key);
  if (value != nullptr && !value->is_object()) refuse(key, "an object");
  const std::string where = fmt::format("{}: {}", where_, key);
  return value != nullptr ? Config(where, *value) : Config(where, Json::object());
}

void Config::require(std::string_view key) {
  if (find(key) != nullptr) return;
  for (const auto& entry : values_) {
    const bool is_known = std::ranges::find(asked_, entry.first) != asked_.end();
    GNN_CHECK(is_known || !closest(entry.first, {&key, 1}), where_,
              "unknown key '{}'; did you mean '{}'?", entry.first, key);
  }
  throw Error(fmt::format("{}: needs a value for the key '{}'", where_, key));
}

void Config::refuse_unread() const {
  for (const auto& entry : values_) {
    GNN_CHECK(std::ranges::find(asked_, entry.first) != asked_.end(), where_,
              "unknown key '{}'; {}", entry.first, suggestion(entry.first, asked_));
  }
}

void Config::refuse(std::string_view key, std::string_view wanted) const {
  const Json& value = *values_.find(key)->second;
  throw Error(
      fmt::format("{}: '{}' must be {}, got {}", where_, key, wanted,
                  value.is_primitive() ? value.dump() : fmt::format("an {}", value.type_name())));
}

}  // namespace gnn::detail
