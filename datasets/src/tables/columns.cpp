#include "datasets/internal/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "gnn/internal/base/names.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"

namespace gnn {
namespace detail {
namespace {

constexpr Named<ColumnRole> kRoles[] = {
    {"feature", ColumnRole::Feature}, {"id", ColumnRole::Id},
    {"source", ColumnRole::Source},   {"target", ColumnRole::Target},
    {"weight", ColumnRole::Weight},   {"time", ColumnRole::Time},
    {"label", ColumnRole::Label},     {"split", ColumnRole::Split},
    {"ignored", ColumnRole::Ignored}};
constexpr Named<ColumnKind> kKinds[] = {{"number", ColumnKind::Number},
                                        {"flag", ColumnKind::Flag},
                                        {"date", ColumnKind::Date},
                                        {"list", ColumnKind::List},
                                        {"category", ColumnKind::Category},
                                        {"tags", ColumnKind::Tags},
                                        {"id", ColumnKind::Id},
                                        {"text", ColumnKind::Text},
                                        {"empty", ColumnKind::Empty},
                                        {"unread", ColumnKind::Unread}};

template <class T>
void take_values(std::vector<T>& values, std::span<const int64_t> rows, int64_t width, T gap) {
  std::vector<T> taken(rows.size() * width, gap);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (int64_t k = 0; k < width && rows[i] >= 0; ++k)
      taken[i * width + k] = values[rows[i] * width + k];
  }
  values = std::move(taken);
}

}  // namespace

void take_cells(Column& column, std::span<const int64_t> rows) {
  if (!column.has_cells()) return;
  column.has_numbers() ? take_values<double>(column.numbers, rows, column.width, NAN)
                       : take_values<int32_t>(column.codes, rows, 1, -1);
}

std::vector<std::string> made_unique(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, int64_t> repeats;
  for (std::string& name : names) {
    const auto [entry, is_first] = repeats.try_emplace(name, 0);
    while (!is_first && !taken.insert(name).second) {
      name = fmt::format("{}.{}", entry->first, ++entry->second);
    }
  }
  return names;
}

// A spreadsheet drops the zero of the postcode 01234.
std::string category_key(std::string_view text) {
  const std::optional<int64_t> whole = parse_integer(text);
  return whole && text.find_first_of("eE") == text.npos ? std::to_string(*whole) : folded(text);
}

}  // namespace detail

std::string_view to_string(ColumnRole role) {
  return std::ranges::find(detail::kRoles, role, &Named<ColumnRole>::second)->first;
}

std::string_view to_string(ColumnKind kind) {
  return std::ranges::find(detail::kKinds, kind, &Named<ColumnKind>::second)->first;
}

ColumnRole parse_column_role(std::string_view name) {
  return choose("column", "role", name, detail::kRoles);
}

ColumnKind parse_column_kind(std::string_view name) {
  return choose("column", "kind", name, detail::kKinds);
}

}  // namespace gnn
