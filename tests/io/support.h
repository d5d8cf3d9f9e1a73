#pragma once

#include <gmock/gmock.h>
#include <gnn/base/error.h>

#include <cstdlib>
#include <filesystem>
#include <random>
#include <stdexcept>
#include <string>

namespace gnn::io_testing {

/// The message of the exception of type E that `action` throws.
template <class E = Error, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// `bytes` with one to three bytes replaced, dropped or inserted.
inline std::string corrupted(std::string bytes, std::mt19937_64& random) {
  for (uint64_t edits = 1 + random() % 3; edits > 0; --edits) {
    const size_t place = random() % bytes.size();
    const auto byte = static_cast<char>(random());
    switch (random() % 6) {
      case 0: bytes.erase(place, 1); break;
      case 1: bytes.insert(place, 1, byte); break;
      default: bytes[place] = byte;
    }
  }
  return bytes;
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "gnn-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace gnn::io_testing
