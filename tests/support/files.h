#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "io/internal/file.h"
#include "tests/io/support.h"
#include "tests/support/paths.h"

namespace gnn::test {

/// A file that scripts/file_fixtures.py wrote.
inline std::filesystem::path fixture(const std::string& name) {
  return source_file("tests/files/" + name);
}

inline std::filesystem::path public_data(const std::string& name) {
  const char* root = std::getenv("GNN_DATA_DIR");
  return std::filesystem::path(root != nullptr ? root : "/dev/null") / name;
}

inline std::string bytes_of(const std::filesystem::path& path) {
  return detail::read_file(path, UINT32_MAX);
}

/// A folder that goes away with the test.
class Scratch {
 public:
  std::string operator/(const std::string& name) const { return folder_.path() / name; }

  std::string write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories((folder_.path() / name).parent_path());
    std::ofstream(*this / name, std::ios::binary) << bytes;
    return *this / name;
  }

  /// Seeded damage to `bytes` must give a result or a gnn::Error: any other exception fails the
  /// test. Returns the count of errors.
  template <class Read>
  int count_refusals(const std::string& name, const std::string& bytes, const Read& read) const {
    constexpr int kTries = 200;
    std::mt19937_64 random(1);
    int refusals = 0;
    for (int i = 0; i < kTries; ++i) {
      try {
        read(write(name, io_testing::corrupted(bytes, random)));
      } catch (const Error&) {
        ++refusals;
      }
    }
    return refusals;
  }

 private:
  io_testing::TemporaryFolder folder_;
};

}  // namespace gnn::test

#define GNN_SKIP_WITHOUT(name)                                  \
  if (!std::filesystem::exists(::gnn::test::public_data(name))) \
  GTEST_SKIP() << "$GNN_DATA_DIR lacks " << (name)
