#include "datasets/src/planetoid/planetoid_files.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/pickled_numpy.h"

namespace gnn::detail {
namespace {

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Takes the first line off `text`. It may end with LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace

MatrixFile parse_matrix_file(std::string_view bytes, const std::string& origin) {
  const Pickle pickle(bytes, origin, numpy_globals());
  MatrixFile matrix{read_matrix(pickle.root()), origin};
  for (const float value : matrix.values) {
    GNN_CHECK(std::isfinite(value), origin, "holds the value {}; all must be finite", value);
  }
  return matrix;
}

GraphFile parse_graph_file(std::string_view bytes, const std::string& origin) {
  const Pickle pickle(bytes, origin, numpy_globals());
  const PickleValue dict = pickle.root();
  dict.expect(dict.kind() == PickleKind::Dict || dict.is_call_of("defaultdict") ||
                  dict.is_call_of("OrderedDict"),
              "a dict of each node's neighbours");

  GraphFile graph;
  graph.origin = origin;
  const auto read_node = [&](PickleValue value) {
    const int64_t node = read_integer(value);
    GNN_CHECK(node >= 0 && node < kMaxPlanetoidNodes, origin, "node {} is not from 0 to {}", node,
              kMaxPlanetoidNodes - 1);
    graph.largest_node = std::max(graph.largest_node, node);
    return static_cast<int32_t>(node);
  };
  for (size_t entry = 0; entry < dict.num_entries(); ++entry) {
    const int32_t source = read_node(dict.key(entry));
    const PickleValue neighbours = dict.value(entry);
    // If many nodes share one long list, a small file stands for quadratically many edges.
    GNN_CHECK(graph.edges.size() + neighbours.size() <= bytes.size(), origin,
              "describes more edges than it has bytes, by sharing lists between nodes");
    for (size_t i = 0; i < neighbours.size(); ++i) {
      graph.edges.push_back({source, read_node(neighbours[i])});
    }
  }
  return graph;
}

IndexFile parse_index_file(std::string_view bytes, const std::string& origin) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());

  IndexFile index{origin, {}};
  for (int64_t line_number = 1; !bytes.empty(); ++line_number) {
    const std::string_view line = trim(take_line(bytes));
    if (line.empty()) continue;
    int64_t node = -1;
    const char* end = std::from_chars(line.data(), line.data() + line.size(), node).ptr;
    GNN_CHECK(end == line.data() + line.size() && node >= 0 && node < kMaxPlanetoidNodes, origin,
              "line {} is {}; expected one node from 0 to {} a line, in ASCII or UTF-8",
              line_number, excerpt(line), kMaxPlanetoidNodes - 1);
    index.nodes.push_back(node);
  }
  GNN_CHECK(!index.nodes.empty(), origin, "lists no node");
  return index;
}

}  // namespace gnn::detail
