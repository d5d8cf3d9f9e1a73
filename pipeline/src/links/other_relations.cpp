#include "pipeline/src/links/other_relations.h"

#include <fmt/core.h>
#include <gnn/ops/join.h>

#include "io/internal/table/unicode.h"
#include "pipeline/src/links/ids.h"
#include "pipeline/src/links/link_times.h"

namespace gnn::pipeline {
namespace {

class HeldOutPairs {
 public:
  HeldOutPairs(const Relation& predicted, const LinkParts& parts) : type_(predicted.type) {
    for (const Links* links : {&parts.val, &parts.test}) {
      const auto sources = links->sources.to_vector<int64_t>();
      const auto targets = links->targets.to_vector<int64_t>();
      for (size_t i = 0; i < sources.size(); ++i) pairs_.emplace_back(sources[i], targets[i]);
    }
    std::ranges::sort(pairs_);
  }

  bool is_end(const std::string& table) const {
    return table == type_.source || table == type_.target;
  }

  /// Flags each i for which these rows of the two tables are a held-out pair, in either order.
  void flag(const std::string& table, const std::vector<int64_t>& rows,
            const std::string& other_table, const std::vector<int64_t>& other_rows,
            std::vector<bool>& flags) const {
    const bool runs_along = table == type_.source && other_table == type_.target;
    const bool runs_against = table == type_.target && other_table == type_.source;
    for (size_t i = 0; i < rows.size(); ++i) {
      if ((runs_along && has(rows[i], other_rows[i])) ||
          (runs_against && has(other_rows[i], rows[i]))) {
        flags[i] = true;
      }
    }
  }

 private:
  bool has(int64_t source, int64_t target) const {
    return std::ranges::binary_search(pairs_, std::pair(source, target));
  }

  EdgeType type_;
  std::vector<std::pair<int64_t, int64_t>> pairs_;
};

/// For each of these rows of a foreign key's table, the row that it points to, or -1.
std::vector<int64_t> pointed_to(const Relation& key, std::vector<int64_t> rows) {
  const std::vector<int64_t> target_of = targets_of_key(key);
  for (int64_t& row : rows) row = target_of[row];
  return rows;
}

std::vector<bool> joins_held_out_pair(const RelatedTables& tables, const Relation& relation,
                                      const HeldOutPairs& held_out) {
  const EdgeType& type = relation.type;
  const auto sources = relation.edge_index.source().to_vector<int64_t>();
  const auto targets = relation.edge_index.target().to_vector<int64_t>();
  std::vector<bool> flags(sources.size());
  held_out.flag(type.source, sources, type.target, targets, flags);
  // As a review points to its customer and its product, or an order to a customer and has items.
  for (const Relation& key : tables.relations) {
    const std::string& between = key.type.source;
    if (&key == &relation || key.is_join_table() || held_out.is_end(between)) continue;
    if (between == type.source)
      held_out.flag(key.type.target, pointed_to(key, sources), type.target, targets, flags);
    if (between == type.target)
      held_out.flag(type.source, sources, key.type.target, pointed_to(key, targets), flags);
  }
  return flags;
}

}  // namespace

EdgeIndexDict other_relations(const RelatedTables& tables, const Relation& predicted,
                              const LinkParts& parts, const NoteHandler& on_note) {
  EdgeIndexDict others;
  if (tables.relations.size() == 1) return others;
  const HeldOutPairs held_out(predicted, parts);
  for (const Relation& relation : tables.relations) {
    if (&relation == &predicted) continue;
    const std::vector<bool> tells = joins_held_out_pair(tables, relation, held_out);
    // An end's own keys are known when its links are asked for, as a new order's customer is.
    const bool is_own_key = !relation.is_join_table() && held_out.is_end(relation.type.source);
    const std::vector<double> times = is_by_time(parts.cuts) && !is_own_key
                                          ? times_of(tables, relation).values
                                          : std::vector<double>();
    std::vector<int64_t> kept;
    for (size_t edge = 0; edge < tells.size(); ++edge) {
      const bool is_late = !times.empty() && times[edge] >= parts.cuts[0].first;
      if (!tells[edge] && !is_late) kept.push_back(static_cast<int64_t>(edge));
    }
    const EdgeIndex& edges = relation.edge_index;
    const Tensor rows = tensor(kept);
    others[relation.type] = EdgeIndex(stack({edges.source()[rows], edges.target()[rows]}),
                                      edges.num_sources(), edges.num_targets());
    if (kept.size() == tells.size()) continue;
    on_note(fmt::format(
        "Edges of {} that join a held-out pair or come after training, and so carry no message: {}",
        detail::in_quotes(relation.name()), tells.size() - kept.size()));
  }
  return others;
}

}  // namespace gnn::pipeline
