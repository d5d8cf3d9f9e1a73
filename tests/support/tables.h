#pragma once

#include <fmt/core.h>
#include <gnn/datasets/graph_dataset.h>

#include <functional>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {

/// A header, if it is not empty, and `row(i)` for each i below `count`.
inline std::string table_text(const std::string& header, int count,
                              const std::function<std::string(int)>& row) {
  std::string text = header.empty() ? "" : header + '\n';
  for (int i = 0; i < count; ++i) text += row(i) + '\n';
  return text;
}

/// The nodes n0, n1 and so on, each with a loop and no other edge.
inline std::string loops(int count) {
  return table_text("source,target", count, [](int i) { return fmt::format("n{0},n{0}", i); });
}

/// "a>b b>c", in the file's own ids.
inline std::string edges_of(const GraphDataset& dataset) {
  const auto ends = dataset.data.edge_index.to_tensor().t().to_vector<int64_t>();
  std::string edges;
  for (size_t i = 0; i < ends.size(); i += 2) {
    edges += (i > 0 ? " " : "") + dataset.id_of(ends[i]) + '>' + dataset.id_of(ends[i + 1]);
  }
  return edges;
}

class TableTest : public ::testing::Test {
 protected:
  GraphDataset read(std::string_view edges, const ReadOptions& options = {}) const {
    return read_dataset(scratch.write("edges.txt", edges), options);
  }

  GraphDataset read(std::string_view edges, const std::string& nodes, ReadOptions options) const {
    options.nodes = scratch.write("nodes.csv", nodes);
    return read(edges, options);
  }

  std::string edges_in(std::string_view text, const ReadOptions& options = {}) const {
    return edges_of(read(text, options));
  }

  /// A node table whose one column besides the ids has these cells.
  GraphDataset with_column(const std::string& name, const std::vector<std::string>& cells,
                           const ReadOptions& options = {}, char separator = '\t') const {
    const int count = static_cast<int>(cells.size());
    return read(loops(count),
                table_text(fmt::format("id{}{}", separator, name), count,
                           [&](int i) { return fmt::format("n{}{}{}", i, separator, cells[i]); }),
                options);
  }

  Scratch scratch;
};

}  // namespace gnn::test
