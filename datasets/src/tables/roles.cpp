#include "datasets/src/tables/roles.h"

#include <numeric>

#include "datasets/src/tables/column_names.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

bool is_place(const ColumnType& column) { return parse_integer(column.name).has_value(); }

bool is_for_one_column(ColumnRole role) {
  return role != ColumnRole::Feature && role != ColumnRole::Split && role != ColumnRole::Ignored;
}

}  // namespace

Roles::Roles(const TextTable& text, const std::vector<ColumnType>& remembered)
    : table_(text),
      schema_(remembered),
      roles_(text.width()),
      remembered_(text.width()),
      is_named_(text.width()) {
  for (const ColumnType& column : remembered) {
    const std::optional<size_t> place = table_.find(column.name);
    if (!place) continue;
    const bool is_same_name = table_.name(*place) == column.name;
    // Only a feature is sought by its place under a header.
    if (is_place(column) && table_.has_header() && table_.heading(*place) != column.name &&
        column.role != ColumnRole::Feature) {
      continue;
    }
    if (is_same_name || remembered_[*place] == nullptr) remembered_[*place] = &column;
  }
}

std::optional<size_t> Roles::find(ColumnRole role) const {
  const auto found = std::ranges::find(roles_, std::optional(role));
  return found == roles_.end() ? std::nullopt : std::optional<size_t>(found - roles_.begin());
}

Places Roles::free() const {
  Places places;
  for (size_t c = 0; c < roles_.size(); ++c) {
    if (!roles_[c]) places.push_back(c);
  }
  return places;
}

void Roles::give_named(const std::optional<std::string>& name, ColumnRole role) {
  if (!name) return;
  const std::optional<size_t> column = table_.find(*name);
  if (!column) {
    Places all(table_.width());
    std::iota(all.begin(), all.end(), 0);
    fail(table_.file(), "there is no column {}; {}the columns are {}", in_quotes(*name),
         table_.has_header() ? "" : "with no header they count from 0, and ", table_.listed(all));
  }
  const ColumnRole earlier = roles_[*column].value_or(role);
  GNN_CHECK(earlier == role, table_.file(), "the column {} cannot be both {} and {}",
            in_quotes(*name), to_string(earlier), to_string(role));
  give(*column, role);
  is_named_[*column] = true;
}

void Roles::recall() {
  for (const size_t c : free()) {
    const ColumnType* column = remembered_[c];
    if (column != nullptr && !(is_for_one_column(column->role) && find(column->role)))
      give(c, column->role);
  }
}

std::optional<size_t> Roles::recall_place(ColumnRole role) const {
  const auto column = std::ranges::find(schema_, role, &ColumnType::role);
  if (column == schema_.end() || !is_place(*column)) return std::nullopt;
  const std::optional<size_t> place = table_.find(column->name);
  return place && !roles_[*place] ? place : std::nullopt;
}

void Roles::ask(std::string_view question, const Places& choices, std::string_view flags) const {
  fail(table_.file(), "cannot tell {}, of the columns {}; add {}", question, table_.listed(choices),
       flags);
}

void give_named_roles(Roles* nodes, Roles* edges, const ReadOptions& options) {
  if (nodes != nullptr) {
    nodes->give_named(options.id, ColumnRole::Id);
    for (const std::string& name : options.features.value_or(std::vector<std::string>())) {
      nodes->give_named(name, ColumnRole::Feature);
    }
    nodes->give_named(options.label, ColumnRole::Label);
  }
  if (edges != nullptr) {
    edges->give_named(options.source, ColumnRole::Source);
    edges->give_named(options.target, ColumnRole::Target);
    edges->give_named(options.weight, ColumnRole::Weight);
    edges->give_named(options.time, ColumnRole::Time);
  }
  for (const std::string& name : options.ignore) {
    const auto has = [&](const Roles* roles) {
      return roles != nullptr && roles->table().find(name).has_value();
    };
    // A number is a place in one table alone, and "id" in both is the edges' own.
    const bool is_of_edges = has(edges) && !(has(nodes) && parse_integer(name));
    const bool is_of_nodes = has(nodes) && !(is_of_edges && ColumnName(name).is_node_id());
    if (is_of_edges || nodes == nullptr) edges->give_named(name, ColumnRole::Ignored);
    if (nodes != nullptr && (is_of_nodes || !is_of_edges))
      nodes->give_named(name, ColumnRole::Ignored);
  }
  for (Roles* roles : {nodes, edges}) {
    if (roles != nullptr) roles->recall();
  }
}

}  // namespace gnn::detail
