#include "datasets/src/formats/node_table.h"

#include <fmt/format.h>

#include <cmath>

#include "data/src/fields.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/labels.h"
#include "gnn/src/core/tensor_impl.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

constexpr size_t kMaxIdBytes = 1024;
constexpr size_t kNamesShown = 12;
constexpr std::string_view kIdNames[] = {"id", "nodeid", "node", "vertexid", "vertex"};
constexpr std::string_view kLabelNames[] = {"label", "labels", "class", "target"};
constexpr std::string_view kSplitNames[] = {"split"};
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
           find_named({fields.back()}, kLabelNames);
  };
  return {gunzip_by_name(open_file(options.nodes)), {{}, names_columns}};
}

std::string listed(const Table& table, const std::vector<size_t>& columns) {
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(columns.size(), kNamesShown); ++i) {
    names.push_back(excerpt(table.name_of(columns[i])));
  }
  return fmt::format("{}{}", fmt::join(names, ", "), columns.size() > kNamesShown ? ", ..." : "");
}

}  // namespace

const std::string& id_in(const Table& table, const Row& row, size_t column) {
  const std::string& id = row.fields[column];
  if (id.empty()) table.rows().refuse(row.line, "an id is empty");
  if (id.size() > kMaxIdBytes) {
    table.rows().refuse(row.line,
                        fmt::format("{} is past the limit of {} bytes", excerpt(id), kMaxIdBytes));
  }
  return id;
}

void note_lines_passed_over(const Table& table, std::vector<std::string>& notes) {
  if (table.title_line() > 0) {
    notes.push_back(fmt::format("{}: the text up to line {} is passed over as a title",
                                table.file(), table.title_line()));
  }
  if (table.rows().doubtful_comment() > 0 && !table.is_numeric(0)) {
    notes.push_back(
        fmt::format("{}: line {} is passed over as a comment; put an id that starts "
                    "with # or % in quotes",
                    table.file(), table.rows().doubtful_comment()));
  }
}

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
  label_column_ = options_.label ? column_named(*options_.label) : find_named(header, kLabelNames);
  if (!label_column_ && !options_.features && header.empty() && table_.width() == 2) {
    label_column_ = 1;
  }
  if (label_column_ == id_column_) label_column_.reset();
  if (label_column_ && !options_.label) {
    notes_.push_back(fmt::format("{}: the column {} is taken as the label", table_.file(),
                                 listed(table_, {*label_column_})));
  }
  split_column_ = find_named(header, kSplitNames);
  if (split_column_ == label_column_) split_column_.reset();
  if (options_.features) {
    for (const std::string& name : *options_.features) {
      feature_columns_.push_back(column_named(name));
      GNN_CHECK(feature_columns_.back() != label_column_, table_.file(),
                "the column {} cannot be both a feature and the label", excerpt(name));
    }
    return;
  }
  std::vector<size_t> left_out;
  for (size_t c = 0; c < table_.width(); ++c) {
    if (c == id_column_ || c == label_column_ || c == split_column_) continue;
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
  const auto has = [&](std::optional<size_t> column) {
    return column && !is_missing(row.fields[*column]);
  };
  labels_.push_back(has(label_column_) ? label_names_.number_of(id_in(table_, row, *label_column_))
                                       : -1);
  if (has(label_column_) && options_.task.value_or(Task::Classification) != Task::Classification) {
    table_.rows().number(row, *label_column_);
  }
  parts_.push_back(has(split_column_) ? choose(fmt::format("{}: line {}", table_.file(), row.line),
                                               "split", row.fields[*split_column_], kParts)
                                      : -1);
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
  if (label_column_) join_labels(dataset, row_of_node);
  for (int64_t part = 0; part < std::ssize(kMasks); ++part) {
    std::vector<bool> mask(count);
    for (size_t row = 0; row < ids_.size(); ++row) mask[nodes[row]] = parts_[row] == part;
    if (std::ranges::count(parts_, part) > 0) dataset.data.*kMasks[part].second = tensor(mask);
  }
}

void NodeTable::join_labels(GraphDataset& dataset, const std::vector<int64_t>& row_of_node) const {
  const std::vector<std::string>& names = label_names_.names();
  const auto of_nodes = [&]<class T>(const std::vector<T>& of_names, T unknown) {
    std::vector<T> labels;
    labels.reserve(row_of_node.size());
    for (const int64_t row : row_of_node) {
      labels.push_back(row < 0 || labels_[row] < 0 ? unknown : of_names[labels_[row]]);
    }
    return tensor(labels);
  };
  // Codes too long for a float are names.
  std::vector<float> values;
  for (const std::string& name : names) {
    const auto value = parse_number(name, table_.rows().has_decimal_comma());
    const bool is_code = value && std::abs(*value) >= 0x1p24 && options_.task != Task::Regression;
    if (value && !is_code) values.push_back(static_cast<float>(*value));
  }
  const bool has_fraction = std::ranges::any_of(values, [](float v) { return v != std::floor(v); });
  if (values.size() == names.size() && !(has_fraction && options_.task == Task::Classification)) {
    return set_labels(dataset, table_.file(), of_nodes(values, NAN), options_.task,
                      ClassNumbers::Ranked);
  }
  GNN_CHECK(!has_fraction || options_.task, table_.file(),
            "the labels are partly fractions and partly words or huge numbers; set the task");
  dataset.class_names = names;
  std::ranges::sort(dataset.class_names);
  std::vector<int64_t> ranks;
  ranks.reserve(names.size());
  for (const std::string& name : names) {
    ranks.push_back(std::ranges::lower_bound(dataset.class_names, name) -
                    dataset.class_names.begin());
  }
  dataset.data.y = of_nodes(ranks, int64_t{-1});
}

}  // namespace gnn::detail
