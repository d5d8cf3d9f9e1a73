#pragma once

#include "tests/cli/run_program.h"
#include "tests/support/tables.h"

namespace gnn::test {

/// Runs `gnn` in a folder of its own.
class InFolder : public ::testing::Test {
 protected:
  /// `before` is a command that runs the program.
  Outcome gnn(const std::string& arguments, const std::string& before = "") const {
    return run("gnn " + arguments, fmt::format("env -C '{}' {}", scratch / "", before));
  }

  /// Writes nodes.csv, with the ids n0, n1 and so on, and edges.csv with a loop for each.
  void write_nodes(const std::string& header, int count,
                   const std::function<std::string(int)>& row) const {
    scratch.write("edges.csv", loops(count));
    scratch.write("nodes.csv", table_text("id," + header, count,
                                          [&](int i) { return fmt::format("n{},{}", i, row(i)); }));
  }

  nlohmann::json train(const std::string& flags = "", int epochs = 40) const {
    constexpr const char* kFiles = "--dataset edges.csv --nodes nodes.csv --checkpoint run.h5";
    return gnn(fmt::format("train {} --json --epochs {} {}", kFiles, epochs, flags)).json();
  }

  std::string predictions(const std::string& flags = "") const {
    const Outcome outcome = gnn("predict --checkpoint run.h5 --out p.csv " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return text_of("p.csv");
  }

  std::string text_of(const std::string& name) const { return bytes_of(scratch / name); }

  Scratch scratch;
};

}  // namespace gnn::test
