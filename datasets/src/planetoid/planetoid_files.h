#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "datasets/src/plain_graph.h"
#include "io/internal/pickled_matrix.h"

namespace gnn::detail {

inline constexpr int64_t kMaxPlanetoidNodes = int64_t{1} << 24;
inline constexpr int64_t kMaxPlanetoidFeatureElements = int64_t{1} << 30;

// Each part keeps its path or URL, for errors that show only when the parts are joined.

struct MatrixFile : PickledMatrix {
  std::string origin;
};

struct GraphFile {
  std::string origin;
  std::vector<NodePair> edges;
  int64_t largest_node = -1;
};

struct IndexFile {
  std::string origin;
  std::vector<int64_t> nodes;
};

MatrixFile parse_matrix_file(std::string_view bytes, const std::string& origin);
/// A pickled dict from each node to a list of its neighbours.
GraphFile parse_graph_file(std::string_view bytes, const std::string& origin);
/// Text with one node a line.
IndexFile parse_index_file(std::string_view bytes, const std::string& origin);

/// The eight files of a dataset, under their own names.
struct PlanetoidFiles {
  MatrixFile x, y;        ///< features and one-hot labels of the training nodes
  MatrixFile allx, ally;  ///< of all nodes before the test nodes, the training nodes first
  MatrixFile tx, ty;      ///< of the test nodes, in the order of `test_index`
  GraphFile graph;
  IndexFile test_index;
};

/// Checks the files against each other, and joins them.
PlainGraph join_planetoid_files(PlanetoidFiles files);

}  // namespace gnn::detail
