#include "datasets/src/tables/node_table.h"

#include <fmt/format.h>

#include <cmath>

#include "data/internal/fields.h"
#include "datasets/internal/columns.h"
#include "datasets/src/formats/other_formats.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/label_column.h"
#include "datasets/src/tables/table_columns.h"
#include "gnn/internal/backend/scalars.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {
namespace {

constexpr std::string_view kMaskNames[] = {"trainmask", "valmask", "testmask"};
constexpr Named<int8_t> kParts[] = {{"train", 0}, {"training", 0}, {"val", 1},
                                    {"valid", 1}, {"dev", 1},      {"validation", 1},
                                    {"test", 2},  {"testing", 2},  {"none", -1}};

std::vector<int64_t> rows_of_nodes(const GraphDataset& dataset, const TextTable& table, size_t id,
                                   const std::vector<int64_t>& nodes) {
  std::vector<int64_t> row_of_node(dataset.data.num_nodes(), -1);
  for (int64_t row = 0; row < std::ssize(nodes); ++row) {
    const int64_t earlier = std::exchange(row_of_node[nodes[row]], row);
    if (earlier < 0) continue;
    table.refuse(row, id,
                 fmt::format("the node {} stands on line {} too",
                             in_quotes(dataset.id_of(nodes[row])), table.line_of(earlier)));
  }
  return row_of_node;
}

/// For the column "split", `mask` is -1.
int8_t part_in(const TextTable& table, int64_t row, size_t column, std::string_view cell,
               int8_t mask) {
  if (is_missing(cell)) return -1;
  if (mask >= 0) {
    const auto flag = parse_value(cell, true);
    if (!flag) table.refuse(row, column, in_quotes(cell) + " is neither 0 nor 1");
    return *flag != 0 ? mask : int8_t{-1};
  }
  const auto* part = std::ranges::find(kParts, lower_case(cell), &Named<int8_t>::first);
  if (part == std::end(kParts))
    table.refuse(row, column, in_quotes(cell) + " is not train, val or test");
  return part->second;
}

void set_masks(Data& data, const Roles& roles, const std::vector<int64_t>& nodes) {
  const TextTable& table = roles.table();
  if (!roles.find(ColumnRole::Split)) return;
  std::vector<int8_t> parts(data.num_nodes(), -1);
  for (size_t c = 0; c < table.width(); ++c) {
    if (roles.of(c) != ColumnRole::Split) continue;
    const auto* name = std::ranges::find(kMaskNames, ColumnName(table.name(c)).plain());
    const auto mask = static_cast<int8_t>(name == std::end(kMaskNames) ? -1 : name - kMaskNames);
    int64_t row = 0;
    for (const std::string_view cell : table[c]) {
      const int8_t part = part_in(table, row, c, cell, mask);
      int8_t& known = parts[nodes[row]];
      if (part >= 0 && known >= 0 && known != part)
        table.refuse(row, c, "the node is in two parts of the split");
      known = std::max(known, part);
      ++row;
    }
  }
  for (int64_t part = 0; part < std::ssize(kMasks); ++part) {
    std::vector<bool> mask(parts.size());
    for (size_t node = 0; node < parts.size(); ++node) mask[node] = parts[node] == part;
    if (std::ranges::count(parts, part) > 0) data.*kMasks[part].second = tensor(mask);
  }
}

/// The mean of each of a column's numbers, if any has a gap.
std::vector<double> means_for_gaps(const Column& column) {
  if (std::ranges::none_of(column.numbers, [](double value) { return std::isnan(value); }))
    return {};
  std::vector<double> means(column.width), counts(column.width);
  for (size_t i = 0; i < column.numbers.size(); ++i) {
    if (std::isnan(column.numbers[i])) continue;
    means[i % column.width] += column.numbers[i];
    ++counts[i % column.width];
  }
  for (int64_t k = 0; k < column.width; ++k) means[k] /= std::max(counts[k], 1.0);
  return means;
}

void set_plain_features(GraphDataset& dataset, const std::vector<ReadColumn>& columns,
                        const std::vector<int64_t>& nodes, DType dtype) {
  std::vector<const Column*> plain;
  for (const auto& [column, is_plain] : columns) {
    if (!is_plain) continue;
    plain.push_back(&column);
    for (int64_t k = 0; k < column.width; ++k) {
      dataset.feature_names.push_back(
          column.kind == ColumnKind::List ? fmt::format("{}[{}]", column.name, k) : column.name);
    }
  }
  const int64_t width = std::ssize(dataset.feature_names);
  if (width == 0) return;
  Tensor x = empty({dataset.data.num_nodes(), width}, dtype);
  if (x.size(0) > std::ssize(nodes)) x.fill_(0);
  void* const values = address(x);
  std::vector<std::vector<double>> means;
  means.reserve(plain.size());
  for (const Column* column : plain) means.push_back(means_for_gaps(*column));
  for (size_t row = 0; row < nodes.size(); ++row) {
    int64_t next = nodes[row] * width;
    for (size_t c = 0; c < plain.size(); ++c) {
      for (int64_t k = 0; k < plain[c]->width; ++k) {
        const double value = plain[c]->numbers[row * plain[c]->width + k];
        store_as(values, dtype, next++, std::isnan(value) ? means[c][k] : value);
      }
    }
  }
  dataset.data.x = x;
}

}  // namespace

TextTable load_node_table(const ReadOptions& options) {
  refuse_other_formats(options.nodes);
  return TextTable(
      Table(Lines(gunzip_by_name(open_file(options.nodes)), options.encoding),
            {.names_columns = names_node_columns(options), .first_column_decides = true}));
}

void join_node_table(GraphDataset& dataset, TextTable& table, const Roles& roles,
                     const std::vector<int64_t>& nodes, const ReadOptions& options) {
  const std::vector<int64_t> row_of_node =
      rows_of_nodes(dataset, table, roles.find(ColumnRole::Id).value_or(0), nodes);
  const int64_t count = std::ssize(row_of_node);
  dataset.notes.insert(dataset.notes.end(), table.notes.begin(), table.notes.end());
  if (const auto absent = std::ranges::find(row_of_node, -1); absent != row_of_node.end()) {
    dataset.notes.push_back(fmt::format(
        "{}: nodes with no row have no label and no features: {}, such as {}", table.file(),
        count - table.rows(), in_quotes(dataset.id_of(absent - row_of_node.begin()))));
  }
  const std::optional<size_t> label = roles.find(ColumnRole::Label);
  std::optional<ColumnType> label_type;
  if (!options.skip_labels) {
    if (label) label_type = set_labels_from_column(dataset, roles, *label, row_of_node, options);
    set_masks(dataset.data, roles, nodes);
  }
  std::vector<ReadColumn> columns = read_columns(table, roles, options, dataset.notes);
  if (label && label_type) columns[*label].column = {*label_type};
  int64_t width = 0;
  for (const auto& [column, is_plain] : columns) {
    width += column.has_cells() || is_plain ? column.width : 0;
  }
  require_room_for_features(table.file(), count, width, table.rows() * width);
  set_plain_features(dataset, columns, nodes, options.dtype);
  const bool is_in_order = count == table.rows() && std::ranges::is_sorted(nodes);
  for (auto& [column, is_plain] : columns) {
    if (!column.has_cells() || !column.has_numbers()) column.numbers = {};
    if (!is_in_order) take_cells(column, row_of_node);
    dataset.node_columns.push_back(std::move(column));
  }
}

void join_node_table_by_number(GraphDataset& dataset, const ReadOptions& options) {
  TextTable table = load_node_table(options);
  const Schema schema = options.schema.value_or(Schema());
  Roles roles(table, schema.nodes);
  give_named_roles(&roles, nullptr, options);
  choose_node_roles(roles, nullptr, options, dataset.notes);
  const size_t id = roles.find(ColumnRole::Id).value_or(0);
  const int64_t first = dataset.first_id, last = first + dataset.data.num_nodes() - 1;
  std::vector<int64_t> nodes;
  for (const std::string_view cell : table[id]) {
    const int64_t number = parse_integer(cell, table.separator == ';').value_or(first - 1);
    if (number < first || number > last) {
      table.refuse(std::ssize(nodes), id,
                   fmt::format("{} is not a whole number in [{}, {}]; if the ids stand in another "
                               "column, name it with --id",
                               in_quotes(cell), first, last));
    }
    nodes.push_back(number - first);
  }
  join_node_table(dataset, table, roles, nodes, options);
}

}  // namespace gnn::detail
