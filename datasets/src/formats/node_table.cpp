#include "datasets/src/formats/node_table.h"

#include <fmt/format.h>

#include "data/src/fields.h"
#include "datasets/src/formats/id_tables.h"
#include "datasets/src/formats/name_list.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/labels.h"
#include "gnn/src/core/tensor_impl.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

constexpr std::string_view kIdNames[] = {"id", "nodeid", "node", "vertexid", "vertex"};
constexpr std::string_view kLabelNames[] = {"label", "labels", "class", "target"};
constexpr std::string_view kSplitNames[] = {"split"};
constexpr std::string_view kMaskNames[] = {"trainmask", "valmask", "testmask"};
constexpr Named<int64_t> kParts[] = {{"train", 0}, {"training", 0},   {"val", 1},  {"valid", 1},
                                     {"dev", 1},   {"validation", 1}, {"test", 2}, {"none", -1}};

std::optional<size_t> find_named(const std::vector<std::string>& fields,
                                 std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(fields, name, plain_name);
    if (found != fields.end()) return found - fields.begin();
  }
  return std::nullopt;
}

Table open_table(const ReadOptions& options) {
  const auto names_columns = [label = options.label](const std::vector<std::string>& fields) {
    const bool has_label =
        label && !parse_number(*label) &&
        std::ranges::find(fields, plain_name(*label), plain_name) != fields.end();
    // pandas leaves the name of its index empty.
    return has_label || fields[0].empty() || find_named({fields[0]}, kIdNames) ||
           plain_name(fields[0]) == "name" || find_named({fields.back()}, kLabelNames);
  };
  return {gunzip_by_name(open_file(options.nodes)),
          {.names_columns = names_columns, .first_column_decides = true}};
}

std::string listed(const Table& table, const std::vector<size_t>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const size_t column : columns) names.push_back(table.name_of(column));
  return name_list(std::move(names));
}

}  // namespace

NodeTable::NodeTable(const ReadOptions& options) : options_(options), table_(open_table(options)) {
  choose_columns();
  for (Row row; table_.next(row);) add(row);
  note_lines_passed_over(table_, notes_);
  label_names_.note_twins(table_.file(), notes_);
}

size_t NodeTable::column_named(const std::string& name) const {
  const std::optional<size_t> column = table_.find_column(name);
  if (column && column != id_column_) return *column;
  std::vector<size_t> others;
  for (size_t c = 0; c < table_.width(); ++c) {
    if (c != id_column_) others.push_back(c);
  }
  fail(table_.file(), "{} {}; {}the other columns are {}",
       column ? "the ids stand in column" : "there is no column", excerpt(name),
       table_.header().empty() ? "with no header they count from 0, and " : "",
       others.empty() ? "none" : listed(table_, others));
}

void NodeTable::choose_columns() {
  const std::vector<std::string>& header = table_.header();
  id_column_ = find_named(header, kIdNames).value_or(0);
  for (const std::string& name : options_.features.value_or(std::vector<std::string>())) {
    feature_columns_.push_back(column_named(name));
  }
  const auto is_taken = [&](std::optional<size_t> column) {
    return column == id_column_ ||
           std::ranges::find(feature_columns_, column) != feature_columns_.end();
  };
  if (options_.label) {
    label_column_ = column_named(*options_.label);
    GNN_CHECK(!is_taken(label_column_), table_.file(),
              "the column {} cannot be both a feature and the label", excerpt(*options_.label));
  } else if (const auto likely =
                 header.empty() && table_.width() == 2 ? 1 : find_named(header, kLabelNames);
             likely && !is_taken(likely)) {
    label_column_ = likely;
    notes_.push_back(fmt::format("{}: the column {} is taken as the label", table_.file(),
                                 listed(table_, {*likely})));
  }
  const auto free_column = [&](std::span<const std::string_view> names) {
    const std::optional<size_t> column = find_named(header, names);
    return is_taken(column) || column == label_column_ ? std::nullopt : column;
  };
  split_column_ = free_column(kSplitNames);
  for (size_t part = 0; part < mask_columns_.size(); ++part) {
    mask_columns_[part] = free_column({&kMaskNames[part], 1});
  }
  if (!options_.features) choose_features();
}

void NodeTable::choose_features() {
  const std::vector<std::string>& header = table_.header();
  std::vector<size_t> left_out;
  for (size_t c = 0; c < table_.width(); ++c) {
    if (c == id_column_ || c == label_column_ || c == split_column_ ||
        std::ranges::count(mask_columns_, c) > 0) {
      continue;
    }
    const bool is_row_number = c == 0 && plain_name(header[0]).starts_with("unnamed");
    const bool is_nameless = !header.empty() && (header[c].empty() || is_row_number);
    (table_.is_numeric(c) && !is_nameless ? feature_columns_ : left_out).push_back(c);
  }
  if (left_out.empty()) return;
  notes_.push_back(fmt::format("{}: columns with no numbers, or no name, are not features: {}",
                               table_.file(), listed(table_, left_out)));
}

void NodeTable::add(const Row& row) {
  ids_.push_back(id_in(table_, row, id_column_));
  lines_.push_back(row.line);
  for (const size_t column : feature_columns_) {
    if (is_missing(row.fields[column])) {
      table_.rows().refuse(row.line, fmt::format("the feature {} has no value; fill it in, or name "
                                                 "the columns to use",
                                                 listed(table_, {column})));
    }
    features_.push_back(table_.rows().number(row, column));
  }
  labels_.push_back(label_in(row));
  parts_.push_back(part_in(row));
}

int64_t NodeTable::label_in(const Row& row) {
  if (!label_column_) return -1;
  const size_t column = *label_column_;
  // Among words, "None" may well be a class.
  if (is_missing(row.fields[column]) || (table_.is_numeric(column) && row.fields[column] == "None"))
    return -1;
  if (options_.task.value_or(Task::Classification) != Task::Classification)
    table_.rows().number(row, column);
  return label_names_.number_of(id_in(table_, row, column));
}

int64_t NodeTable::part_in(const Row& row) const {
  int64_t part = -1;
  if (split_column_ && !is_missing(row.fields[*split_column_])) {
    part = choose(fmt::format("{}: line {}", table_.file(), row.line), "split",
                  row.fields[*split_column_], kParts);
  }
  for (int64_t mask = 0; mask < std::ssize(mask_columns_); ++mask) {
    const std::optional<size_t> column = mask_columns_[mask];
    if (!column || table_.rows().number(row, *column) == 0) continue;
    if (part >= 0 && part != mask)
      table_.rows().refuse(row.line, "the node is in two parts of the split");
    part = mask;
  }
  return part;
}

void NodeTable::join_by_number(GraphDataset& dataset) const {
  const int64_t first = dataset.first_id, last = first + dataset.data.num_nodes() - 1;
  std::vector<int64_t> nodes;
  nodes.reserve(ids_.size());
  for (size_t row = 0; row < ids_.size(); ++row) {
    nodes.push_back(table_.rows().integer({lines_[row], {ids_[row]}}, 0, first, last) - first);
  }
  join(dataset, nodes);
}

void NodeTable::join(GraphDataset& dataset, const std::vector<int64_t>& nodes) const {
  const int64_t count = dataset.data.num_nodes();
  std::vector<int64_t> row_of_node(count, -1);
  for (size_t row = 0; row < ids_.size(); ++row) {
    const int64_t earlier = std::exchange(row_of_node[nodes[row]], row);
    if (earlier < 0) continue;
    table_.rows().refuse(lines_[row], fmt::format("the node {} stands on line {} too",
                                                  excerpt(ids_[row]), lines_[earlier]));
  }
  dataset.notes.insert(dataset.notes.end(), notes_.begin(), notes_.end());
  if (const auto absent = std::ranges::find(row_of_node, -1); absent != row_of_node.end()) {
    dataset.notes.push_back(fmt::format(
        "{}: nodes with no row get no label, and zeros as features: {}, such as {}", table_.file(),
        count - std::ssize(ids_), excerpt(dataset.id_of(absent - row_of_node.begin()))));
  }

  if (const int64_t width = std::ssize(feature_columns_); width > 0) {
    require_room_for_features(table_.file(), count, width, std::ssize(features_));
    const Tensor x = empty({count, width});
    std::fill_n(address<float>(x), x.numel(), 0);
    for (size_t row = 0; row < ids_.size(); ++row) {
      std::copy_n(&features_[row * width], width, address<float>(x) + nodes[row] * width);
    }
    dataset.data.x = x;
    for (const size_t c : feature_columns_) dataset.feature_names.push_back(table_.name_of(c));
  }
  if (label_column_) {
    std::vector<int64_t> labels(count, -1);
    for (size_t row = 0; row < ids_.size(); ++row) labels[nodes[row]] = labels_[row];
    set_written_labels(dataset, table_.file(),
                       {label_names_.names(), labels, table_.rows().has_decimal_comma()},
                       options_.task);
  }
  for (int64_t part = 0; part < std::ssize(kMasks); ++part) {
    std::vector<bool> mask(count);
    for (size_t row = 0; row < ids_.size(); ++row) mask[nodes[row]] = parts_[row] == part;
    if (std::ranges::count(parts_, part) > 0) dataset.data.*kMasks[part].second = tensor(mask);
  }
}

}  // namespace gnn::detail
