#include "datasets/src/tables/table_graph.h"

#include <cmath>
#include <numeric>

#include "datasets/internal/columns.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/node_table.h"
#include "datasets/src/tables/table_columns.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

using NodeLists = std::initializer_list<std::vector<int64_t>*>;

void settle_ids(NamesInFile& ids, bool decimal_comma, NodeLists lists) {
  const std::vector<int64_t> renumbered = ids.settle(decimal_comma);
  if (renumbered.empty()) return;
  for (std::vector<int64_t>* list : lists) {
    for (int64_t& node : *list) node = renumbered[node];
  }
}

bool are_own_numbers(const std::vector<std::string>& ids) {
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] != std::to_string(i)) return false;
  }
  return true;
}

class TableGraph {
 public:
  TableGraph(TextTable& edges, TextTable* nodes, const ReadOptions& options,
             std::vector<bool> is_undirected)
      : edges_(edges),
        nodes_(nodes),
        options_(options),
        schema_(options.schema.value_or(Schema())),
        edge_roles_(edges, schema_.edges),
        is_undirected_(std::move(is_undirected)) {}

  GraphDataset read() {
    GNN_CHECK(edges_.rows() > 0, edges_.file(), "has a header, and no edges");
    dataset_.notes = edges_.notes;
    std::optional<Roles> node_roles;
    if (nodes_ != nullptr) node_roles.emplace(*nodes_, schema_.nodes);
    give_named_roles(node_roles ? &*node_roles : nullptr, &edge_roles_, options_);
    read_directions();
    if (node_roles) {
      choose_node_roles(*node_roles, &edge_roles_, options_, dataset_.notes);
      id_ = node_roles->find(ColumnRole::Id).value_or(0);
      nodes_of_rows_ = read_ids(*nodes_, id_, ids_, options_, dataset_.notes);
    }
    choose_edge_roles(edge_roles_, node_roles ? &ids_ : nullptr, options_, dataset_.notes);
    read_ends();
    read_values();
    if (node_roles) look_at_overlap();
    add_reverses();
    const int64_t count = std::ssize(dataset_.node_ids);
    if (are_own_numbers(dataset_.node_ids)) dataset_.node_ids = {};
    dataset_.data.edge_index = ends_.finish(count);
    if (!weights_.empty())
      dataset_.data.edge_weight = weights_unless_ones(tensor(weights_).to(options_.dtype));
    if (node_roles) join_node_table(dataset_, *nodes_, *node_roles, nodes_of_rows_, options_);
    return std::move(dataset_);
  }

 private:
  void note(std::string_view text) {
    dataset_.notes.push_back(fmt::format("{}: {}", edges_.file(), text));
  }

  /// Gephi writes them in a column named "Type".
  void read_directions() {
    if (declared_by(edges_).is_undirected) is_undirected_.assign(edges_.rows(), true);
    const std::optional<size_t> type = edges_.find("type");
    const auto is_direction = [](std::string_view cell) {
      return lower_case(cell) == "directed" || lower_case(cell) == "undirected";
    };
    if (!type || edge_roles_.is_named(*type) || !is_direction(edges_[*type].front()) ||
        !std::ranges::all_of(edges_[*type].sample(), is_direction)) {
      return;
    }
    edge_roles_.give(*type, ColumnRole::Ignored);
    is_undirected_.clear();
    for (const std::string_view cell : edges_[*type]) {
      is_undirected_.push_back(lower_case(cell) == "undirected");
    }
  }

  void read_ends() {
    source_ = edge_roles_.find(ColumnRole::Source).value_or(0);
    target_ = edge_roles_.find(ColumnRole::Target).value_or(0);
    is_bipartite(edge_roles_, nodes_ != nullptr, options_) ? read_two_kinds_of_ids()
                                                           : read_shared_ids();
    edges_.release(source_);
    edges_.release(target_);
  }

  void read_shared_ids() {
    const int64_t in_table = ids_.size();
    ends_.sources = read_ids(edges_, source_, ids_, options_, dataset_.notes);
    ends_.targets = read_ids(edges_, target_, ids_, options_, dataset_.notes);
    ids_.note_twins(edges_.file(), dataset_.notes);
    std::vector<int64_t> renumbered = ids_.settle(edges_.separator == ';');
    dataset_.node_ids = ids_.take_names();
    if (renumbered.empty()) renumbered = number_by_first_row(in_table);
    for (std::vector<int64_t>* list : {&ends_.sources, &ends_.targets, &nodes_of_rows_}) {
      for (int64_t& node : *list) node = renumbered[node];
    }
  }

  /// Words are numbered as they come in the file, row by row, and the columns were read in turn.
  std::vector<int64_t> number_by_first_row(int64_t in_table) {
    std::vector<std::string>& ids = dataset_.node_ids;
    std::vector<int64_t> renumbered(ids.size(), -1);
    std::iota(renumbered.begin(), renumbered.begin() + in_table, 0);
    std::vector<std::string> later;
    later.reserve(ids.size() - in_table);
    for (int64_t edge = 0; edge < ends_.size() && later.size() + in_table < ids.size(); ++edge) {
      for (const int64_t node : {ends_.sources[edge], ends_.targets[edge]}) {
        if (renumbered[node] >= 0) continue;
        renumbered[node] = in_table + std::ssize(later);
        later.push_back(std::move(ids[node]));
      }
    }
    std::ranges::move(later, ids.begin() + in_table);
    return renumbered;
  }

  /// The node table's kind of node, or else the sources, keep their ids. The others' get their
  /// column's name before them.
  void read_two_kinds_of_ids() {
    const auto prefixes_sources = [&](const ColumnType& column) {
      return column.has_own_ids && column.role == ColumnRole::Source;
    };
    const std::string thing = nodes_ != nullptr ? ColumnName(nodes_->heading(id_)).thing() : "";
    const bool keeps_targets =
        std::ranges::any_of(schema_.edges, prefixes_sources) ||
        (!thing.empty() && thing == ColumnName(edges_.heading(target_)).thing());
    other_kind_ = keeps_targets ? source_ : target_;
    std::vector<int64_t>& kept = keeps_targets ? ends_.targets : ends_.sources;
    std::vector<int64_t>& others = keeps_targets ? ends_.sources : ends_.targets;
    NamesInFile other_ids(/*are_ids=*/true);
    kept = read_ids(edges_, keeps_targets ? target_ : source_, ids_, options_, dataset_.notes);
    others = read_ids(edges_, *other_kind_, other_ids, options_, dataset_.notes);
    settle_ids(ids_, edges_.separator == ';', {&kept, &nodes_of_rows_});
    settle_ids(other_ids, edges_.separator == ';', {&others});
    for (int64_t& node : others) node += ids_.size();
    dataset_.node_ids = ids_.take_names();
    const std::string kind = edges_.has_header() ? edges_.name(*other_kind_)
                             : keeps_targets     ? "source"
                                                 : "target";
    constexpr size_t kMaxKindBytes = 64;
    GNN_CHECK(kind.size() <= kMaxKindBytes, edges_.file(),
              "the name of the column {} is past the limit of {} bytes for a kind of node",
              in_quotes(kind), kMaxKindBytes);
    for (const std::string& id : other_ids.names()) {
      dataset_.node_ids.push_back(fmt::format("{}:{}", kind, id));
    }
    // Predicted links are written with the file's own ids.
    if (options_.for_links) return note("the sources and the targets are two kinds of node");
    note(
        fmt::format("the sources and the targets are two kinds of node, with ids such as {} and {}",
                    in_quotes(dataset_.node_ids.front()), in_quotes(dataset_.node_ids.back())));
  }

  void read_values() {
    for (ReadColumn& read : read_columns(edges_, edge_roles_, options_, dataset_.notes)) {
      if (!read.column.has_cells() || !read.column.has_numbers()) read.column.numbers = {};
      dataset_.edge_columns.push_back(std::move(read.column));
    }
    if (other_kind_) dataset_.edge_columns[*other_kind_].has_own_ids = true;
    const std::optional<size_t> weight = edge_roles_.find(ColumnRole::Weight);
    if (!weight) return require_no_trained_weights();
    const Column cells =
        read_column(edges_, {.column = *weight, .role = ColumnRole::Weight, .needs_numbers = true},
                    options_)
            .column;
    edges_.release(*weight);
    int64_t gaps = 0;
    weights_.reserve(cells.numbers.size());
    for (const double value : cells.numbers) {
      gaps += std::isnan(value) ? 1 : 0;
      weights_.push_back(std::isnan(value) ? 1 : value);
    }
    if (gaps > 0) note(fmt::format("edges with no weight get 1: {}", gaps));
  }

  void require_no_trained_weights() const {
    const auto trained = std::ranges::find(schema_.edges, ColumnRole::Weight, &ColumnType::role);
    if (trained == schema_.edges.end() || edges_.find(trained->name)) return;
    fail(edges_.file(),
         "has no column {}, which held the weights in training; name theirs with --weight",
         in_quotes(trained->name));
  }

  // Nodes with no edge may be a row of totals, or ids that the two files spell differently.
  void look_at_overlap() {
    std::vector<bool> is_linked(dataset_.node_ids.size());
    for (const std::vector<int64_t>* list : {&ends_.sources, &ends_.targets}) {
      for (const int64_t node : *list) is_linked[node] = true;
    }
    int64_t alone = 0, example = 0;
    for (const int64_t node : nodes_of_rows_) {
      if (is_linked[node]) continue;
      ++alone;
      example = node;
    }
    GNN_CHECK(
        alone<nodes_->rows(), edges_.file(),
              "no id of its columns {}, such as {}, is in the column {} of {}{}; name the right "
              "columns with --source, --target and --id",
              edges_.listed({source_, target_}), in_quotes(dataset_.node_ids[ends_.sources[0]]),
              nodes_->listed({id_}), nodes_->file(), alone> 0
            ? ", which has ids such as " + in_quotes(dataset_.node_ids[example])
            : "");
    if (alone == 0) return;
    refuse_respelled_numbers(is_linked);
    note(fmt::format("nodes of the table that have no edge: {}, such as {}", alone,
                     in_quotes(dataset_.node_ids[example])));
  }

  // A spreadsheet turns "007" into "7" and "1400" into "1,400", often in one file alone.
  void refuse_respelled_numbers(const std::vector<bool>& is_linked) const {
    const std::vector<std::string>& ids = dataset_.node_ids;
    std::vector<bool> has_row(ids.size());
    for (const int64_t node : nodes_of_rows_) has_row[node] = true;
    if (std::ranges::count(has_row, false) == 0) return;
    const auto number_of = [&](size_t node) {
      // "12E3" may well be a code.
      const bool is_code = ids[node].find_first_of("eE") != std::string::npos;
      const double number = is_code ? NAN : parse_shown_number(ids[node], false).value_or(NAN);
      return number == std::floor(number) && std::abs(number) < 0x1p53 ? std::optional(number)
                                                                       : std::nullopt;
    };
    std::unordered_map<double, size_t> alone;
    for (size_t node = 0; node < ids.size(); ++node) {
      if (const auto number = is_linked[node] ? std::nullopt : number_of(node))
        alone.emplace(*number, node);
    }
    for (size_t node = 0; node < ids.size(); ++node) {
      const auto number = has_row[node] ? std::nullopt : number_of(node);
      if (!number || !alone.contains(*number)) continue;
      fail(edges_.file(),
           "the id {} has no row in {}, whose {} has no edge; write the ids alike in both files",
           in_quotes(ids[node]), nodes_->file(), in_quotes(ids[alone.at(*number)]));
    }
  }

  void add_reverses() {
    if (std::ranges::count(is_undirected_, true) == 0) return;
    note("edges that it declares undirected run both ways");
    std::vector<int64_t> rows(edges_.rows());
    std::iota(rows.begin(), rows.end(), 0);
    for (int64_t edge = 0; edge < edges_.rows(); ++edge) {
      if (!is_undirected_[edge] || ends_.sources[edge] == ends_.targets[edge]) continue;
      ends_.add(ends_.targets[edge], ends_.sources[edge]);
      if (!weights_.empty()) weights_.push_back(weights_[edge]);
      rows.push_back(edge);
    }
    for (Column& column : dataset_.edge_columns) take_cells(column, rows);
  }

  TextTable& edges_;
  TextTable* nodes_;
  const ReadOptions& options_;
  Schema schema_;
  Roles edge_roles_;
  std::vector<bool> is_undirected_;
  GraphDataset dataset_;
  size_t id_ = 0, source_ = 0, target_ = 0;
  std::optional<size_t> other_kind_;
  NamesInFile ids_{/*are_ids=*/true};
  std::vector<int64_t> nodes_of_rows_;
  EdgeList ends_;
  std::vector<double> weights_;
};

}  // namespace

GraphDataset graph_of_tables(TextTable& edges, TextTable* nodes, const ReadOptions& options,
                             std::vector<bool> is_undirected) {
  return TableGraph(edges, nodes, options, std::move(is_undirected)).read();
}

}  // namespace gnn::detail
