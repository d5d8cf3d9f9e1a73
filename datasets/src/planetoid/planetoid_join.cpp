#include <algorithm>
#include <utility>

#include "datasets/src/planetoid/planetoid_files.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

constexpr int64_t kValidationNodes = 500;

void check_same_rows(const MatrixFile& a, const MatrixFile& b) {
  GNN_CHECK(a.num_rows == b.num_rows, a.origin, "has {} rows, but {} has {}", a.num_rows, b.origin,
            b.num_rows);
}

void check_same_columns(const MatrixFile& a, const MatrixFile& b) {
  GNN_CHECK(a.num_columns == b.num_columns, a.origin, "has {} columns, but {} has {}",
            a.num_columns, b.origin, b.num_columns);
}

void check_shapes(const PlanetoidFiles& files) {
  check_same_rows(files.x, files.y);
  check_same_rows(files.allx, files.ally);
  check_same_rows(files.tx, files.ty);
  check_same_columns(files.x, files.allx);
  check_same_columns(files.tx, files.allx);
  check_same_columns(files.y, files.ally);
  check_same_columns(files.ty, files.ally);
  GNN_CHECK(files.x.num_rows <= files.allx.num_rows, files.x.origin,
            "has {} rows, more than the {} of {}", files.x.num_rows, files.allx.num_rows,
            files.allx.origin);
  GNN_CHECK(std::ssize(files.test_index.nodes) == files.tx.num_rows, files.test_index.origin,
            "is cut off or damaged: it lists {} nodes, but {} has {} rows",
            files.test_index.nodes.size(), files.tx.origin, files.tx.num_rows);
}

/// No file states the count: the last test node is the last node.
int64_t count_nodes(const PlanetoidFiles& files) {
  const IndexFile& index = files.test_index;
  const auto [first, last] = std::minmax_element(index.nodes.begin(), index.nodes.end());
  GNN_CHECK(*first >= files.allx.num_rows, index.origin,
            "is cut off or damaged: it lists node {}, but the first {} nodes are those of {}",
            *first, files.allx.num_rows, files.allx.origin);
  // CiteSeer's index has gaps. The graph tells those from a damaged number, which would add nodes.
  const bool has_gaps = *last >= files.allx.num_rows + files.tx.num_rows;
  const int64_t graph_last = files.graph.largest_node;
  GNN_CHECK(has_gaps ? graph_last == *last : graph_last <= *last, files.graph.origin,
            "its last node is {}, but that of {} is {}", graph_last, index.origin, *last);
  return *last + 1;
}

std::vector<bool> index_mask(const IndexFile& index, int64_t num_nodes) {
  std::vector<bool> mask(num_nodes);
  for (const int64_t node : index.nodes) {
    GNN_CHECK(!mask[node], index.origin, "lists node {} twice", node);
    mask[node] = true;
  }
  return mask;
}

void copy_node(const MatrixFile& x, const MatrixFile& y, int64_t row, int64_t node,
               PlainGraph& graph) {
  for (int64_t i = x.row_starts[row]; i < x.row_starts[row + 1]; ++i) {
    graph.features[node * graph.num_features + x.columns[i]] += x.values[i];
  }
  float largest = 0;  // a row of zeros means class 0
  for (int64_t i = y.row_starts[row]; i < y.row_starts[row + 1]; ++i) {
    GNN_CHECK(y.values[i] >= 0, y.origin, "row {} holds {}; labels must be one-hot", row,
              y.values[i]);
    if (y.values[i] <= largest) continue;
    largest = y.values[i];
    graph.labels[node] = y.columns[i];
  }
}

}  // namespace

PlainGraph join_planetoid_files(PlanetoidFiles files) {
  check_shapes(files);
  const int64_t num_nodes = count_nodes(files);

  PlainGraph graph;
  const int64_t train_end = files.y.num_rows;
  const int64_t val_end = std::min(train_end + kValidationNodes, files.ally.num_rows);
  graph.train_mask = range_mask(num_nodes, 0, train_end);
  graph.val_mask = range_mask(num_nodes, train_end, val_end);
  graph.test_mask = index_mask(files.test_index, num_nodes);

  graph.num_features = files.allx.num_columns;
  GNN_CHECK(graph.num_features <= kMaxPlanetoidFeatureElements / num_nodes, files.allx.origin,
            "{} nodes with {} features pass the limit of {} dense values", num_nodes,
            graph.num_features, kMaxPlanetoidFeatureElements);
  graph.features.resize(num_nodes * graph.num_features);
  graph.labels.resize(num_nodes);
  for (int64_t row = 0; row < files.allx.num_rows; ++row) {
    copy_node(files.allx, files.ally, row, row, graph);
  }
  for (int64_t row = 0; row < files.tx.num_rows; ++row) {
    copy_node(files.tx, files.ty, row, files.test_index.nodes[row], graph);
  }
  graph.edges = build_adjacency(std::move(files.graph.edges), num_nodes, Directions::AsGiven);
  return graph;
}

}  // namespace gnn::detail
