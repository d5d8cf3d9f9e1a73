#include <fmt/format.h>

#include "datasets/src/formats/formats.h"
#include "datasets/src/tables/node_table.h"
#include "datasets/src/tables/table_graph.h"

namespace gnn::detail {
namespace {

// NetworkX ends each row with a Python dict, of which the weight is kept.
void replace_dict(Row& row, bool& has_dicts) {
  if (row.fields.size() < 3 || !row.fields[2].starts_with('{')) return;
  if (row.fields[2] != "{}" && !row.fields[2].starts_with("{'")) return;
  has_dicts = true;
  const std::string dict =
      fmt::format("{}", fmt::join(row.fields.begin() + 2, row.fields.end(), " "));
  constexpr std::string_view kKey = "'weight': ";
  const size_t place = dict.find(kKey);
  std::string weight = place == dict.npos ? "1" : dict.substr(place + kKey.size());
  weight = weight.substr(0, weight.find_first_of(" ,)}"));
  row.fields.resize(3);
  row.fields[2] = weight.substr(weight.find('(') + 1);  // as in np.float64(0.5)
}

}  // namespace

GraphDataset read_edge_list(const std::filesystem::path& path, const ReadOptions& options) {
  bool has_dicts = false;
  TextTable edges(Table(Lines(gunzip_by_name(open_file(path)), options.encoding),
                        {.has_header = options.header,
                         .names_columns = names_edge_columns(options),
                         .tidy = [&](Row& row) { replace_dict(row, has_dicts); }}));
  if (has_dicts)
    edges.notes.push_back(edges.file() + ": of the Python dicts, only a 'weight' is read");
  std::optional<TextTable> nodes;
  if (!options.nodes.empty()) {
    find_header_by_values(nodes.emplace(load_node_table(options)), &edges, /*holds_edges=*/false);
  }
  if (!options.header)
    find_header_by_values(edges, nodes ? &*nodes : nullptr, /*holds_edges=*/true);
  return graph_of_tables(edges, nodes ? &*nodes : nullptr, options);
}

}  // namespace gnn::detail
