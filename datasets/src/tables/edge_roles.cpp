// The ends, the weight, the time and the features of an edge table.

#include <sstream>
#include <unordered_set>
#include <utility>

#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/roles.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

using EdgeSample = std::vector<std::string_view>;

/// Pairs of columns are compared only among this many.
constexpr size_t kMaxCompared = 8;
/// A column with no more values than this is more likely a category than an end.
constexpr size_t kFewValues = 20;

template <class Test>
double share_of(const EdgeSample& sample, const Test& holds) {
  return static_cast<double>(std::ranges::count_if(sample, holds)) /
         static_cast<double>(std::max<size_t>(sample.size(), 1));
}

bool are_numbers(const EdgeSample& sample) {
  return share_of(sample, [](auto cell) { return parse_value(cell, true).has_value(); }) > 0.5;
}

/// Whether any id stands in both columns.
bool share_ids(const Cells& one, const Cells& other) {
  const EdgeSample sample = one.sample();
  const std::unordered_set<std::string_view> ids(sample.begin(), sample.end());
  for (const std::string_view cell : other) {
    if (ids.contains(cell)) return true;
  }
  return false;
}

/// Whether the cells are whole numbers that rise by 1.
bool counts_rows(const Cells& cells) {
  std::optional<int64_t> due = parse_integer(cells.front());
  for (const std::string_view cell : cells) {
    if (!due || *due == INT64_MAX || parse_integer(cell) != due) return false;
    ++*due;
  }
  return true;
}

bool may_hold_ids(const TextTable& table, size_t column) {
  const EdgeSample sample = table[column].sample();
  const auto is_amount = [](std::string_view cell) {
    return cell.find_first_not_of("0123456789") != cell.npos && !parse_integer(cell, true) &&
           (parse_shown_number(cell, false) || parse_shown_number(cell, true));
  };
  if (sample.empty() || are_dates(sample) || share_of(sample, is_amount) > 0.5) return false;
  if (!table.has_header()) return true;
  const ColumnName name(table.heading(column));
  if (name.is_attribute() && count_distinct(sample) <= kFewValues) return false;
  if (name.is_record_id() && count_distinct(sample) == sample.size()) return false;
  return !name.is_row_number() && !name.is_amount() && !name.is_time();
}

class EndChooser {
 public:
  EndChooser(Roles& edges, const NamesInFile* node_ids)
      : edges_(edges), table_(edges.table()), pool_(possible_ends(edges)), known_(table_.width()) {
    std::erase_if(pool_, [&](size_t c) { return edges.of(c).has_value(); });
    needed_ = (edges.find(ColumnRole::Source) ? 0 : 1) + (edges.find(ColumnRole::Target) ? 0 : 1);
    if (node_ids == nullptr || pool_.size() <= needed_) return;
    for (const size_t c : pool_) {
      known_[c] = share_of(table_[c].sample(), [&](auto id) { return node_ids->find(id) >= 0; });
    }
  }

  void choose() {
    if (needed_ == 0) return;
    GNN_CHECK(pool_.size() >= needed_, table_.file(),
              "has {}; an edge list needs a source and a target on each line, between tabs, "
              "commas, semicolons or spaces",
              table_.width() == 1 ? "one column" : "no two columns left for the ends");
    if (!narrow_to_named_pair()) narrow_by_values();
    if (pool_.size() > needed_) {
      const auto source = edges_.recall_place(ColumnRole::Source);
      const auto target = edges_.recall_place(ColumnRole::Target);
      if (!source || !target || needed_ < 2) {
        edges_.ask("which two hold the edges' ends", pool_, "--source COLUMN --target COLUMN");
      }
      pool_ = {*source, *target};
    }
    if (needed_ == 2 && name(pool_[0]).end() != name(pool_[1]).end() &&
        (name(pool_[0]).end() == ColumnRole::Target ||
         name(pool_[1]).end() == ColumnRole::Source)) {
      std::swap(pool_[0], pool_[1]);
    }
    for (const size_t c : pool_) {
      edges_.give(c, edges_.find(ColumnRole::Source) ? ColumnRole::Target : ColumnRole::Source);
    }
  }

 private:
  ColumnName name(size_t column) const { return ColumnName(table_.heading(column)); }

  // "source" may also say where a record came from, so the node table has the last word.
  bool narrow_to_named_pair() {
    Places pair;
    for (const ColumnRole role : {ColumnRole::Source, ColumnRole::Target}) {
      if (edges_.find(role)) continue;
      Places named = pool_;
      std::erase_if(named, [&](size_t c) { return name(c).end() != role; });
      narrow(named, 1, [&](size_t c) { return known_[c] > 0; });
      narrow(named, 1, [&](size_t c) { return name(c).is_plain_end(); });
      if (named.size() != 1) return false;
      pair.push_back(named[0]);
    }
    const auto count_known = [&](const Places& places, double least) {
      return std::ranges::count_if(places, [&](size_t c) { return known_[c] > least; });
    };
    if (count_known(pair, 0) < std::ssize(pair) && count_known(pool_, 0.5) >= std::ssize(pair))
      return false;
    if (pair.size() < 2 || !has_rival(pair[0], pair[1])) pool_ = pair;
    return true;
  }

  size_t distinct(size_t column) const { return count_distinct(table_[column].sample()); }

  // "from_year", "Src Port", "start" and "Subject" often stand beside the real ends.
  bool has_rival(size_t source, size_t target) const {
    const auto is_sure = [&](size_t c) {
      return name(c).is_plain_end() && !name(c).is({"start", "subject"});
    };
    if (pool_.size() == 2 || (is_sure(source) && is_sure(target))) return false;
    const bool are_alike = share_ids(table_[source], table_[target]);
    const size_t least_distinct = std::min(distinct(source), distinct(target));
    Places rivals = pool_;
    std::erase_if(rivals, [&](size_t c) {
      return (are_alike && (c == source || c == target)) || 2 * distinct(c) < least_distinct ||
             2 * known_[c] < std::min(known_[source], known_[target]);
    });
    rivals.resize(std::min(rivals.size(), kMaxCompared));
    for (size_t i = 0; i < rivals.size(); ++i) {
      const std::string thing = name(rivals[i]).thing();
      for (size_t j = 0; j < i; ++j) {
        // Two columns of small numbers always share some.
        const bool may_be_pair =
            !are_numbers(table_[rivals[i]].sample()) ||
            (name(rivals[i]).is_known_thing() && thing == name(rivals[j]).thing());
        if (may_be_pair && share_ids(table_[rivals[i]], table_[rivals[j]])) return true;
      }
    }
    return false;
  }

  // A name such as "branch_id" over a few values does not outvote a column with many ids.
  void narrow_to_named_ids() {
    const auto is_named = [&](size_t c) {
      return name(c).is_code() || name(c).is_plain_end() || name(c).is_known_thing();
    };
    if (std::cmp_less(std::ranges::count_if(pool_, is_named), needed_)) return;
    size_t fewest = SIZE_MAX;
    for (const size_t c : pool_) {
      if (is_named(c)) fewest = std::min(fewest, distinct(c));
    }
    std::erase_if(pool_, [&](size_t c) {
      if (is_named(c)) return false;
      const EdgeSample sample = table_[c].sample();
      const size_t ids = count_distinct(sample);
      const bool may_be_ids = known_[c] > 0.9 || (!are_numbers(sample) && 2 * ids < sample.size());
      return fewest > kFewValues || ids <= std::max(kFewValues, 3 * fewest) || !may_be_ids;
    });
  }

  void narrow_by_values() {
    const double best = std::ranges::max(known_);
    const auto is_first_pair = [&] { return needed_ == 2 && pool_[0] == 0 && pool_[1] == 1; };
    // Small numbers are ids of the node table by chance, so they do not outvote the usual places.
    const bool has_usual_places =
        !table_.has_header() && is_first_pair() && !counts_rows(table_[0]);
    narrow(pool_, needed_, [&](size_t c) {
      return 2 * known_[c] > best || (has_usual_places && c < 2 && known_[c] > 0);
    });
    narrow_to_named_ids();
    if (pool_.size() > needed_ && needed_ == 2) narrow_to_pair_that_shares_ids();
    if (!table_.has_header() && is_first_pair()) pool_.resize(2);
  }

  // As the head and the tail of "head relation tail" do.
  void narrow_to_pair_that_shares_ids() {
    if (pool_.size() > kMaxCompared) return;
    if (!table_.has_header() && are_numbers(table_[pool_[0]].sample())) return;
    std::vector<Places> pairs;
    for (size_t i = 0; i < pool_.size(); ++i) {
      for (size_t j = i + 1; j < pool_.size(); ++j) {
        const Cells &one = table_[pool_[i]], &other = table_[pool_[j]];
        // Two columns of small numbers always share some.
        if ((table_.has_header() || !are_numbers(one.sample())) && share_ids(one, other))
          pairs.push_back({pool_[i], pool_[j]});
      }
    }
    if (pairs.size() == 1 &&
        (pairs[0][1] == pool_[1] || !are_numbers(table_[pairs[0][0]].sample())))
      pool_ = pairs[0];
  }

  Roles& edges_;
  const TextTable& table_;
  Places pool_;
  size_t needed_;
  /// The share of each column's cells that are ids of the node table.
  std::vector<double> known_;
};

bool are_times(const EdgeSample& sample) {
  const auto is_year = [](std::string_view cell) {
    const int64_t year = parse_integer(cell).value_or(0);
    return year >= 1900 && year < 2100;
  };
  return are_dates(sample) || are_timestamps(sample) || share_of(sample, is_year) == 1;
}

void choose_weight_and_time(Roles& edges, bool finds_weight, std::vector<std::string>& notes) {
  const TextTable& table = edges.table();
  const auto give_if_one = [&](ColumnRole role, const auto& holds) {
    Places found = edges.free();
    std::erase_if(found, [&](size_t c) { return !holds(c, ColumnName(table.heading(c))); });
    if (found.size() == 1 && !edges.find(role)) edges.give(found[0], role);
  };
  if (declared_by(table).is_konect && !table.has_header()) {
    if (finds_weight)
      give_if_one(ColumnRole::Weight, [](size_t c, const ColumnName&) { return c == 2; });
    return give_if_one(ColumnRole::Time, [](size_t c, const ColumnName&) { return c == 3; });
  }
  give_if_one(ColumnRole::Time, [&](size_t c, const ColumnName& name) {
    const EdgeSample sample = table[c].sample();
    return are_dates(sample) || ((name.is_time() || !table.has_header()) && are_times(sample));
  });
  if (!finds_weight) return;
  for (const ColumnName::Words words : {ColumnName::Words{"weight", "weights", "edgeweight"},
                                        ColumnName::Words{"w", "value", "values"}}) {
    give_if_one(ColumnRole::Weight, [&](size_t c, const ColumnName& name) {
      return name.is(words) && are_numbers(table[c].sample());
    });
  }
  if (table.has_header() || table.width() != 3 || edges.of(2) || edges.find(ColumnRole::Weight))
    return;
  const EdgeSample third = table[2].sample();
  if (third.empty() || !(are_numbers(third) || parse_number(third[0], true))) return;
  edges.give(2, ColumnRole::Weight);
  notes.push_back(fmt::format("{}: the third column is taken as the weight", table.file()));
}

}  // namespace

Declared declared_by(const TextTable& edges) {
  Declared declared;
  for (const std::string& line : edges.leading_comments) {
    std::string first, second;
    std::istringstream(lower_case(trimmed(line, "#% \t"))) >> first >> second;
    if (line.starts_with('%') && (first == "sym" || first == "asym" || first == "bip")) {
      return {first == "sym", first == "bip", /*is_konect=*/true};
    }
    declared.is_undirected |= first == "undirected" && second.starts_with("graph");
  }
  return declared;
}

Places possible_ends(const Roles& edges) {
  const TextTable& table = edges.table();
  Places ends;
  for (size_t c = 0; c < table.width(); ++c) {
    const ColumnRole role = edges.of(c).value_or(ColumnRole::Source);
    if (role == ColumnRole::Source || role == ColumnRole::Target) ends.push_back(c);
  }
  if (ends.size() <= 2) return ends;
  narrow(ends, 2, [&](size_t c) { return edges.of(c).has_value(); });
  narrow(ends, 2, [&](size_t c) {
    return edges.of(c) || !table.has_header() || !ColumnName(table.heading(c)).is_row_number();
  });
  narrow(ends, 2, [&](size_t c) { return edges.of(c) || may_hold_ids(table, c); });
  return ends;
}

void choose_edge_roles(Roles& edges, const NamesInFile* node_ids, const ReadOptions& options,
                       std::vector<std::string>& notes) {
  const TextTable& table = edges.table();
  EndChooser(edges, node_ids).choose();
  if (table.width() > 3 || (table.width() == 3 && table.has_header())) {
    notes.push_back(fmt::format("{}: edges run from column {} to column {}", table.file(),
                                table.listed({edges.find(ColumnRole::Source).value_or(0)}),
                                table.listed({edges.find(ColumnRole::Target).value_or(0)})));
  }
  if (!table.has_header() && table.width() > 2 && table.rows() > 2 &&
      edges.of(0) == ColumnRole::Source && !edges.is_named(0) && counts_rows(table[0])) {
    notes.push_back(
        fmt::format("{}: the sources rise by 1; if they are row numbers, add --source 1 --target 2",
                    table.file()));
  }
  const bool had_time = edges.find(ColumnRole::Time).has_value();
  choose_weight_and_time(edges, !options.for_links, notes);
  // A trained model has no use for a time that it did not know.
  if (const auto time = edges.find(ColumnRole::Time); time && !had_time && options.schema)
    edges.give(*time, ColumnRole::Ignored);
  for (const size_t c : edges.free()) {
    const ColumnName name(table.heading(c));
    const bool names_rows = table.has_header() && (name.is_row_number() || name.is({"id"}));
    edges.give(c, options.schema || names_rows ? ColumnRole::Ignored : ColumnRole::Feature);
  }
}

bool is_bipartite(const Roles& edges, bool has_node_table, const ReadOptions& options) {
  const TextTable& table = edges.table();
  if (options.bipartite) return *options.bipartite;
  if (options.schema && !options.schema->edges.empty()) {
    return std::ranges::any_of(options.schema->edges, &ColumnType::has_own_ids);
  }
  if (const auto declared = declared_by(table).is_bipartite) return *declared;
  const size_t source = edges.find(ColumnRole::Source).value_or(0);
  const size_t target = edges.find(ColumnRole::Target).value_or(0);
  const ColumnName one(table.heading(source)), other(table.heading(target));

  const auto is_surely_a_thing = [](const ColumnName& name) {
    return name.is_code() || name.is_known_thing();
  };
  const bool are_other_things =
      !one.thing().empty() && !other.thing().empty() && one.thing() != other.thing() &&
      (!has_node_table || is_surely_a_thing(one) || is_surely_a_thing(other));
  const bool is_trade = one.is_party() != other.is_party() && one.is_goods() != other.is_goods();
  if (!are_other_things && !is_trade) return false;
  // The same word in both columns is one node. The same number may be chance.
  if (!are_numbers(table[source].sample()) || !share_ids(table[source], table[target]))
    return false;
  GNN_CHECK(options.for_links, table.file(),
            "cannot tell whether the columns {} share their ids; add --bipartite if the same "
            "number in each names two nodes, or --no-bipartite if it names one",
            table.listed({source, target}));
  // Links with no direction join nodes of one kind, unless the names leave no doubt.
  return !options.undirected || (one.is_known_thing() && other.is_known_thing());
}

}  // namespace gnn::detail
