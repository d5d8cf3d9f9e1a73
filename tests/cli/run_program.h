#pragma once

// Runs the built programs as a user does. No test may download: GNN_OFFLINE is always set.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/paths.h"

namespace gnn::test {

struct Outcome {
  int status;
  std::string out, err;

  nlohmann::json json() const {
    EXPECT_EQ(status, 0) << err;
    return nlohmann::json::parse(out);
  }
};

/// `environment` stands before the program: variables, or a command that runs it.
inline Outcome run(const std::string& command, const std::string& environment = "") {
  const std::string stem = fmt::format("{}gnn-program-{}", ::testing::TempDir(), getpid());
  // NOLINTNEXTLINE(bugprone-command-processor): the shell redirects both streams.
  const int status = std::system(fmt::format("GNN_OFFLINE=1 {} '{}'/{} >'{}.out' 2>'{}.err'",
                                             environment, program_folder(), command, stem, stem)
                                     .c_str());
  const auto take = [&](const char* suffix) {
    std::ostringstream text;
    text << std::ifstream(stem + suffix).rdbuf();
    std::filesystem::remove(stem + suffix);
    return text.str();
  };
  return {WEXITSTATUS(status), take(".out"), take(".err")};
}

inline double number_after(const std::string& text, const std::string& words) {
  return std::stod(text.substr(text.rfind(words) + words.size()));
}

}  // namespace gnn::test
