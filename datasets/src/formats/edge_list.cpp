#include <fmt/format.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/sparse/gather.h>

#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/id_tables.h"
#include "datasets/src/formats/node_table.h"
#include "datasets/src/graph_parts.h"
#include "gnn/src/base/check.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

using Words = std::initializer_list<std::string_view>;

/// Finds "Source", "source_id" or "FromNodeId".
std::optional<size_t> find_word(const std::vector<std::string>& fields, Words words) {
  const auto found = std::ranges::find_if(fields, [&](const std::string& field) {
    const std::string name = plain_name(field);
    return std::ranges::any_of(words, [&](std::string_view word) {
      constexpr std::string_view kEndings[] = {"", "s", "id", "node", "nodeid", "name"};
      return name.starts_with(word) &&
             std::ranges::find(kEndings, name.substr(word.size())) != std::end(kEndings);
    });
  });
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

std::optional<std::pair<size_t, size_t>> named_ends(const std::vector<std::string>& fields) {
  const auto source = find_word(fields, {"source", "src", "from", "start", "head", "node1", "id1"});
  const auto target = find_word(
      fields, {"target", "dst", "dest", "destination", "tgt", "to", "end", "tail", "node2", "id2"});
  if (!source || !target) return std::nullopt;
  return std::pair(*source, *target);
}

bool names_columns(const std::vector<std::string>& fields) {
  const bool is_pandas_default =
      fields.size() > 2 && fields[0].empty() && fields[1] == "0" && fields[2] == "1";
  return is_pandas_default || named_ends(fields);
}

// NetworkX ends each row with a Python dict, of which the weight is kept.
void replace_dict(Row& row, bool& has_dicts) {
  if (row.fields.size() < 3 || !row.fields[2].starts_with('{')) return;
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

struct Columns {
  size_t source = 0, target = 1;
  std::optional<size_t> weight;
};

Columns choose_columns(const Table& table, std::vector<std::string>& notes) {
  GNN_CHECK(table.width() >= 2, table.file(),
            "has one column; an edge list needs a source and a target on each line, between tabs, "
            "commas, semicolons or spaces");
  const std::vector<std::string>& header = table.header();
  Columns columns;
  if (const auto ends = named_ends(header)) {
    std::tie(columns.source, columns.target) = *ends;
  } else if (header.size() > 2 && header[0].empty()) {  // pandas' index
    columns = {1, 2};
  }
  columns.weight = find_word(header, {"weight", "edgeweight", "w", "value"});
  if (columns.weight == columns.source || columns.weight == columns.target) columns.weight.reset();
  if (header.empty() && table.width() == 3 && table.is_numeric(2)) columns.weight = 2;
  if (const size_t used = columns.weight ? 3 : 2; table.width() > used) {
    notes.push_back(fmt::format(
        "{}: edges run from column {} to column {}{}; other columns passed over: {}", table.file(),
        excerpt(table.name_of(columns.source)), excerpt(table.name_of(columns.target)),
        columns.weight ? ", with a weight" : "", table.width() - used));
  }
  return columns;
}

class EdgeListReader {
 public:
  EdgeListReader(const std::filesystem::path& path, const ReadOptions& options)
      : options_(options),
        table_(gunzip_by_name(open_file(path)),
               {.has_header = options.header,
                .names_columns = names_columns,
                .tidy = [this](Row& row) { replace_dict(row, has_dicts_); }}),
        columns_(choose_columns(table_, dataset_.notes)) {}

  GraphDataset read() {
    std::optional<NodeTable> nodes;
    std::vector<int64_t> nodes_of_rows;
    if (!options_.nodes.empty()) {
      for (const std::string& id : nodes.emplace(options_).ids()) {
        nodes_of_rows.push_back(ids_.number_of(id));
      }
    }
    const int64_t in_table = ids_.size();
    for (Row row; table_.next(row);) add(row);
    GNN_CHECK(ids_.size() > 0, table_.file(), "has a header, and no edges");
    note_doubts(in_table);
    note_third_column();

    const std::vector<int64_t> renumbered = ids_.settle(table_.rows().has_decimal_comma());
    for (std::vector<int64_t>* list : {&edges_.sources, &edges_.targets, &nodes_of_rows}) {
      for (int64_t& node : *list) node = renumbered[node];
    }
    if (!ids_.are_own_numbers()) dataset_.node_ids = ids_.names();
    dataset_.data.edge_index = edges_.finish(ids_.size());
    dataset_.data.edge_weight = weights_unless_ones(tensor(weights_));
    if (nodes) {
      nodes->join(dataset_, nodes_of_rows);
      note_nodes_with_no_edge();
    }
    return std::move(dataset_);
  }

 private:
  int64_t node_in(const Row& row, size_t column) {
    const std::string& id = id_in(table_, row, column);
    const int64_t known = ids_.size();
    const int64_t node = ids_.number_of(id);
    if (node == known && !has_odd_id_ && table_.is_numeric(column) &&
        !parse_integer(id, table_.rows().has_decimal_comma()) &&
        id.find_first_not_of("0123456789") != id.npos) {
      has_odd_id_ = true;
      note(fmt::format("line {} has the id {} among numbers, so all ids are compared as text",
                       row.line, excerpt(id)));
    }
    return node;
  }

  void add(const Row& row) {
    if (edges_.size() == 0) first_line_ = row.line;
    const int64_t source = node_in(row, columns_.source);
    edges_.add(source, node_in(row, columns_.target));
    if (columns_.weight) weights_.push_back(table_.rows().number(row, *columns_.weight));
  }

  void note_doubts(int64_t in_table) {
    note_lines_passed_over(table_, dataset_.notes);
    ids_.note_twins(table_.file(), dataset_.notes);
    if (options_.header || !table_.header().empty() || table_.is_numeric(0) || edges_.size() < 2) {
      return;
    }
    const auto is_elsewhere = [&](int64_t node) {
      return node < in_table ||
             std::ranges::count(edges_.sources, node) + std::ranges::count(edges_.targets, node) >
                 1;
    };
    if (is_elsewhere(edges_.sources[0]) || is_elsewhere(edges_.targets[0])) return;
    note(
        fmt::format("line {} is read as an edge, though neither of its ids comes again; if it is "
                    "a header, name its columns source and target, or set header",
                    first_line_));
  }

  void note_third_column() {
    if (has_dicts_) return note("of the Python dicts, only a 'weight' is read");
    if (!table_.header().empty() || table_.width() < 3) return;
    bool counts_rows = edges_.size() > 2;
    for (int64_t edge = 0; counts_rows && edge < edges_.size(); ++edge) {
      counts_rows = ids_.names()[edges_.sources[edge]] == std::to_string(edge);
    }
    if (counts_rows)
      note("the sources are 0, 1, 2 and so on; if they are row numbers, add a header");
    if (columns_.weight) note("the third column is taken as the weight");
  }

  // Such as a row of totals, or ids that the two files spell differently.
  void note_nodes_with_no_edge() {
    const EdgeIndex& edges = dataset_.data.edge_index;
    const Tensor alone = mask_to_index(~(index_to_mask(edges.source(), edges.num_nodes()) |
                                         index_to_mask(edges.target(), edges.num_nodes())));
    if (alone.numel() == 0) return;
    note(fmt::format("nodes of the table that have no edge: {}, such as {}", alone.numel(),
                     excerpt(dataset_.id_of(alone[-1].item<int64_t>()))));
  }

  void note(std::string_view text) {
    dataset_.notes.push_back(fmt::format("{}: {}", table_.file(), text));
  }

  const ReadOptions& options_;
  GraphDataset dataset_;
  bool has_dicts_ = false, has_odd_id_ = false;
  Table table_;
  Columns columns_;
  NamesInFile ids_;
  EdgeList edges_;
  std::vector<float> weights_;
  int64_t first_line_ = 0;
};

}  // namespace

GraphDataset read_edge_list(const std::filesystem::path& path, const ReadOptions& options) {
  return EdgeListReader(path, options).read();
}

}  // namespace gnn::detail
