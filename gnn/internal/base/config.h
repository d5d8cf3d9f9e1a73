#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gnn::detail {

inline constexpr size_t kMaxConfigBytes = size_t{64} * 1024;

/// Parses a JSON object in which no key stands twice.
nlohmann::json parse_config(std::string_view op, std::string_view text);

/// Reads the keys of a JSON object, in any letter case, and refuses those that nobody asked for.
/// A key that is absent or null leaves its variable as it was.
class Config {
 public:
  /// `object` must outlive it. `where` starts each error.
  Config(std::string where, const nlohmann::json& object);

  void read(std::string_view key, bool& into);
  void read(std::string_view key, int64_t& into);
  void read(std::string_view key, double& into);
  void read(std::string_view key, std::string& into);
  template <class T>
  void read(std::string_view key, std::optional<T>& into) {
    if (find(key) != nullptr) read(key, into.emplace());
  }

  /// The value, or null if it is absent or null.
  const nlohmann::json* find(std::string_view key);
  bool is_null(std::string_view key) const;
  /// The object under `key`, or an empty one.
  Config nested(std::string_view key);

  /// Names a key that looks like a misspelling of this one, if it is absent.
  void require(std::string_view key);
  void refuse_unread() const;
  [[noreturn]] void refuse(std::string_view key, std::string_view wanted) const;

 private:
  std::string where_;
  std::map<std::string, const nlohmann::json*, std::less<>> values_;
  std::vector<std::string_view> asked_;
};

}  // namespace gnn::detail
