#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

namespace gnn::io_testing {

/// Changes environment variables, and puts them back at the end of its scope.
class ScopedEnvironment {
 public:
  ScopedEnvironment() = default;
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() {
    for (const auto& [name, value] : originals_) assign(name, value);
  }

  void set(const std::string& name, const std::string& value) { change(name, value); }
  void unset(const std::string& name) { change(name, std::nullopt); }

 private:
  using Value = std::optional<std::string>;

  static void assign(const std::string& name, const Value& value) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }

  void change(const std::string& name, const Value& value) {
    const char* original = std::getenv(name.c_str());
    originals_.try_emplace(name, original != nullptr ? Value(original) : std::nullopt);
    assign(name, value);
  }

  std::map<std::string, Value> originals_;
};

}  // namespace gnn::io_testing
