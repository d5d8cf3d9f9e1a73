// The id, the label, the split and the features of a node table.

#include <bit>

#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/roles.h"
#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

bool may_be_key(const Cells& cells) {
  const auto sample = cells.sample();
  const auto is_fraction = [](std::string_view cell) {
    return !parse_integer(cell, true) && parse_number(cell, true);
  };
  return !sample.empty() && std::ranges::none_of(sample, is_fraction) &&
         count_distinct(sample) == sample.size();
}

/// Some ids from each column of the edges that may hold any.
class EndSamples {
 public:
  explicit EndSamples(const Roles& edges) {
    Places ends = possible_ends(edges);
    narrow(ends, 2, [&](size_t c) {
      return edges.of(c) || ColumnName(edges.table().heading(c)).is_plain_end();
    });
    ends.resize(std::min(ends.size(), kMaxColumns));
    sizes_.resize(ends.size());
    for (size_t e = 0; e < ends.size(); ++e) {
      for (const std::string_view cell : edges.table()[ends[e]].sample()) {
        const auto whole = has_leading_zero(cell) ? std::nullopt : parse_integer(cell);
        const int64_t id = ids_.number_of(whole ? std::to_string(*whole) : cell);
        columns_of_.resize(ids_.size());
        sizes_[e] += (columns_of_[id] >> e & 1U) == 0 ? 1 : 0;
        columns_of_[id] |= 1U << e;
      }
    }
  }

  /// The shares of their ids that these cells have, summed over the two best columns.
  double cover(const Cells& cells) const {
    std::vector<uint32_t> unseen = columns_of_;
    std::vector<double> shares(sizes_.size() + 2);
    for (const std::string_view cell : cells) {
      const int64_t id = ids_.find(cell);
      for (uint32_t ends = id < 0 ? 0 : std::exchange(unseen[id], 0); ends != 0; ends &= ends - 1) {
        ++shares[std::countr_zero(ends)];
      }
    }
    for (size_t e = 0; e < sizes_.size(); ++e) shares[e] /= std::max(sizes_[e], 1);
    std::ranges::sort(shares, std::greater());
    return shares[0] + shares[1];
  }

 private:
  static constexpr size_t kMaxColumns = 32;

  NamesInFile ids_;
  std::vector<uint32_t> columns_of_;
  std::vector<int> sizes_;
};

size_t choose_id(const Roles& nodes, const Roles* edges) {
  const TextTable& table = nodes.table();
  const auto name = [&](size_t c) { return ColumnName(table.heading(c)); };
  const auto is_counter = [&](size_t c) {
    return name(c).is_row_number() || name(c).is({"no", "nr", "sno", "slno", "srno"});
  };
  Places keys = nodes.free();
  GNN_CHECK(!keys.empty(), table.file(), "no column is left for the ids; name it with --id");
  // A repeat among the ids gets an error of its own, later.
  const size_t first = keys[0];
  std::erase_if(
      keys, [&](size_t c) { return c != first && !name(c).is_node_id() && !may_be_key(table[c]); });
  narrow(keys, 1, [&](size_t c) { return !name(c).is_amount(); });
  constexpr size_t kMaxTried = 256;
  if (keys.size() > kMaxTried)
    narrow(keys, 1, [&](size_t c) { return c == first || name(c).is_code(); });
  keys.resize(std::min(keys.size(), kMaxTried));
  if (keys.size() > 1 && edges != nullptr) {
    const EndSamples ends(*edges);
    std::vector<double> cover(table.width());
    for (const size_t c : keys) cover[c] = ends.cover(table[c]);
    // Whole numbers match by chance, so a column that is named like ids needs less.
    const double best = std::ranges::max(cover);
    // Row numbers match ids that count from 0 or 1 about as well as the ids do.
    const bool has_named_match = std::ranges::any_of(keys, [&](size_t c) {
      return cover[c] == best && !is_counter(c) && (name(c).is_code() || name(c).is_known_thing());
    });
    if (has_named_match) std::erase_if(keys, is_counter);
    Places named = keys;
    std::erase_if(named, [&](size_t c) { return !name(c).is_code() || 2 * cover[c] < best; });
    if (named.empty()) {
      narrow(keys, 1, [&](size_t c) { return cover[c] >= 0.9 * best; });
    } else {
      keys = named;
      const double most = cover[std::ranges::max(keys, {}, [&](size_t c) { return cover[c]; })];
      narrow(keys, 1, [&](size_t c) { return cover[c] == most; });
    }
    if (best == 0) narrow(keys, 1, [&](size_t c) { return name(c).is_node_id(); });
    if (best == 0) return keys[0];
  }
  if (!table.has_header()) return keys[0];
  narrow(keys, 1, [&](size_t c) { return name(c).is_node_id(); });
  for (const std::string_view plain : {"id", "nodeid", "node"}) {
    narrow(keys, 1, [&](size_t c) { return name(c).plain() == plain; });
  }
  narrow(keys, 1, [&](size_t c) {
    return edges != nullptr && edges->table().has_header() && !name(c).is_row_number() &&
           edges->table().find(table.name(c));
  });
  narrow(keys, 1, [&](size_t c) { return name(c).is_code() || name(c).is_known_thing(); });
  narrow(keys, 1, [&](size_t c) { return !name(c).is({"label", "class"}); });
  if (edges == nullptr) return keys[0];
  narrow(keys, 1, [&](size_t c) { return !name(c).is_row_number(); });
  narrow(keys, 1, [&](size_t c) { return table.heading(c) == table.name(c); });
  if (keys.size() == 1) return keys[0];
  if (const auto place = nodes.recall_place(ColumnRole::Id)) return *place;
  nodes.ask("which holds the nodes' ids", keys, "--id COLUMN");
}

/// Without the ending that pandas and R give to a name that both tables of a join have.
std::string_view before_join(std::string_view name) {
  for (const std::string_view ending : {".1", "_x", "_y", ".x", ".y"}) {
    if (name.ends_with(ending)) return name.substr(0, name.size() - ending.size());
  }
  return name;
}

std::optional<size_t> choose_label(const Roles& nodes) {
  const TextTable& table = nodes.table();
  Places labels = nodes.free();
  if (!table.has_header()) {
    return table.width() == 2 && labels.size() == 1 ? std::optional(labels[0]) : std::nullopt;
  }
  std::erase_if(labels, [&](size_t c) {
    return !ColumnName(table.name(c)).is({"label", "labels", "class", "target"});
  });
  narrow(labels, 1, [&](size_t c) { return !table[c].sample().empty(); });
  narrow(labels, 1, [&](size_t c) { return ColumnName(table.name(c)).is({"label", "labels"}); });
  if (labels.size() > 1) nodes.ask("which is the label", labels, "--label COLUMN");
  return labels.empty() ? std::nullopt : std::optional(labels[0]);
}

}  // namespace

void choose_node_roles(Roles& nodes, const Roles* edges, const ReadOptions& options,
                       std::vector<std::string>& notes) {
  const TextTable& table = nodes.table();
  if (!nodes.find(ColumnRole::Id)) nodes.give(choose_id(nodes, edges), ColumnRole::Id);
  if (!nodes.find(ColumnRole::Label)) {
    if (const auto label = choose_label(nodes)) {
      nodes.give(*label, ColumnRole::Label);
      notes.push_back(fmt::format("{}: the column {} is taken as the label", table.file(),
                                  table.listed({*label})));
    }
  }
  give_feature_roles(nodes, options);
}

void give_feature_roles(Roles& nodes, const ReadOptions& options) {
  const TextTable& table = nodes.table();
  const bool are_features_known =
      options.features ||
      (options.schema &&
       std::ranges::count(options.schema->nodes, ColumnRole::Feature, &ColumnType::role) > 0);
  const std::optional<size_t> id = nodes.find(ColumnRole::Id),
                              label = nodes.find(ColumnRole::Label);
  for (const size_t c : nodes.free()) {
    const ColumnName name(table.name(c));
    // A join leaves second copies, and one of the label would give the answer away.
    const auto repeats = [&](std::optional<size_t> column) {
      if (!column || !table.has_header()) return false;
      return table.heading(c) == table.heading(*column) ||
             (before_join(table.heading(c)) == before_join(table.heading(*column)) &&
              table[c].sample() == table[*column].sample());
    };
    const bool counts_rows =
        table.has_header() && ColumnName(table.heading(c)).is_row_number() &&
        (table.heading(c).empty() || name.plain().starts_with("unnamed") || c == 0);
    if (name.is({"split", "trainmask", "valmask", "testmask"})) {
      nodes.give(c, ColumnRole::Split);
    } else if (are_features_known || counts_rows || repeats(id) || repeats(label)) {
      nodes.give(c, ColumnRole::Ignored);
    } else {
      nodes.give(c, ColumnRole::Feature);
    }
  }
}

}  // namespace gnn::detail
