// Where a TypedSpec has its tables. The models need this, and not its JSON.

#include "gnn/internal/base/check.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

size_t TypedSpec::place_of(const std::string& table) const {
  const auto found = std::ranges::find(tables, table, &Table::name);
  GNN_CHECK(found != tables.end(), "the typed graph", "has no table {}", detail::in_quotes(table));
  return found - tables.begin();
}

std::pair<size_t, size_t> TypedSpec::ends() const {
  if (!predicts_links()) return {place, place};
  return {place_of(relations[place].source), place_of(relations[place].target)};
}

}  // namespace gnn::pipeline
