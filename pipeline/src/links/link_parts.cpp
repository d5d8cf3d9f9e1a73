#include "pipeline/src/links/link_parts.h"

#include <fmt/core.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "gnn/internal/base/check.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/links/ids.h"
#include "pipeline/src/links/link_times.h"

namespace gnn::pipeline {
namespace {

/// One row of a relation. Among nodes of one type, `first` is the end whose id has the lower hash.
struct LinkRow {
  uint64_t hash;
  int32_t first, second;
  double time;
  uint32_t row;
  bool is_reversed;

  auto operator<=>(const LinkRow&) const = default;
  bool has_pair_of(const LinkRow& other) const {
    return first == other.first && second == other.second;
  }
  LinkKey key() const { return {time, hash}; }
};

struct LeftOut {
  int64_t loops = 0, unrated = 0, repeats = 0, late_reverses = 0;
};

/// The rows of a pair stand together, the earliest first.
std::vector<LinkRow> sorted_rows(const RelatedTables& tables, const Relation& relation,
                                 const std::vector<double>& ratings,
                                 const std::vector<double>& times, uint64_t seed,
                                 LeftOut& left_out) {
  const EdgeIndex& edges = relation.edge_index;
  GNN_CHECK(std::max({edges.num_sources(), edges.num_targets(), edges.num_edges()}) <= INT32_MAX,
            relation.name(), "has more than {} nodes or links", INT32_MAX);
  const bool is_one_type = relation.type.source == relation.type.target;
  const auto of_sources = hashes_of(lasting_ids(tables, tables.table(relation.type.source)), seed);
  const auto of_targets = hashes_of(lasting_ids(tables, tables.table(relation.type.target)), seed);
  const auto sources = edges.source().to_vector<int64_t>();
  const auto targets = edges.target().to_vector<int64_t>();
  std::vector<LinkRow> rows;
  rows.reserve(sources.size());
  for (uint32_t row = 0; row < sources.size(); ++row) {
    auto first = static_cast<int32_t>(sources[row]), second = static_cast<int32_t>(targets[row]);
    if (is_one_type && first == second) {
      ++left_out.loops;
    } else if (!ratings.empty() && std::isnan(ratings[row])) {
      ++left_out.unrated;
    } else {
      const bool is_reversed = is_one_type && std::pair(of_sources[second], second) <
                                                  std::pair(of_sources[first], first);
      if (is_reversed) std::swap(first, second);
      const bool has_time = !times.empty() && !std::isnan(times[row]);
      rows.push_back({scrambled(scrambled(of_sources[first]) ^ of_targets[second]), first, second,
                      has_time ? times[row] : kNoTime, row, is_reversed});
    }
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

LinkCuts cuts_at_tenths(const std::vector<LinkRow>& rows, const std::string& name) {
  std::vector<LinkKey> keys;
  keys.reserve(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || !rows[i].has_pair_of(rows[i - 1])) keys.push_back(rows[i].key());
  }
  GNN_CHECK(keys.size() >= 3, name,
            "has {} different links, and needs at least 3: to train, to validate and to test",
            keys.size());
  const int64_t tenth = std::max<int64_t>(1, std::ssize(keys) / 10);
  const auto val = keys.end() - 2 * tenth, test = keys.end() - tenth;
  std::nth_element(keys.begin(), val, keys.end());
  std::nth_element(val + 1, test, keys.end());
  return {*val, *test};
}

void note_left_out(const LeftOut& left_out, const NoteHandler& on_note) {
  for (const auto& [count, what] :
       {std::pair(left_out.loops, "Links from a node to itself"),
        {left_out.unrated, "Links with no rating"},
        {left_out.repeats, "Rows that repeat an earlier link"},
        {left_out.late_reverses, "Links whose reverse came in an earlier period"}}) {
    if (count > 0) on_note(fmt::format("{}, left out of training and scores: {}", what, count));
  }
}

}  // namespace

Links Links::operator[](const Tensor& rows) const {
  return {sources[rows], targets[rows], ratings.defined() ? ratings[rows] : Tensor()};
}

LinkParts split_links(const RelatedTables& tables, const Relation& relation,
                      const LinkPartsOptions& options, const NoteHandler& on_note) {
  const auto ratings =
      relation.y.defined() ? relation.y.to_vector<double>() : std::vector<double>();
  LinkTimes times = times_of(tables, relation);
  if (options.cuts && !is_by_time(*options.cuts)) times = {};
  GNN_CHECK(!options.cuts || !is_by_time(*options.cuts) || !times.values.empty(), relation.name(),
            "lacks the column of times by which the model's links were split");
  LeftOut left_out;
  const std::vector<LinkRow> rows = sorted_rows(
      tables, relation, ratings, std::exchange(times.values, {}), options.seed, left_out);
  const LinkCuts cuts = options.cuts ? *options.cuts : cuts_at_tenths(rows, relation.name());
  const auto part_of = [&](const LinkRow& row) {
    return (row.key() >= cuts[0] ? 1 : 0) + (row.key() >= cuts[1] ? 1 : 0);
  };
  struct {
    std::vector<int64_t> sources, targets;
    std::vector<double> ratings;
  } lists[3];
  const LinkRow* earliest = nullptr;
  bool has_direction[2] = {};
  for (const LinkRow& row : rows) {
    if (earliest == nullptr || !row.has_pair_of(*earliest)) {
      earliest = &row;
      has_direction[0] = has_direction[1] = false;
    }
    const bool is_repeat = std::exchange(has_direction[row.is_reversed ? 1 : 0], true);
    left_out.repeats += is_repeat ? 1 : 0;
    if (&row != earliest && (is_repeat || !options.is_directed)) continue;
    // It would bring the future into its pair's part.
    if (part_of(row) != part_of(*earliest)) {
      ++left_out.late_reverses;
      continue;
    }
    // Either end of an undirected link is as likely to be its source.
    const bool is_reversed = options.is_directed ? row.is_reversed : (row.hash & 1) != 0;
    auto& list = lists[part_of(row)];
    list.sources.push_back(is_reversed ? row.second : row.first);
    list.targets.push_back(is_reversed ? row.first : row.second);
    if (!ratings.empty()) list.ratings.push_back(ratings[row.row]);
  }
  note_left_out(left_out, on_note);
  const auto links = [&](int part, const char* name) {
    const auto list = std::move(lists[part]);
    GNN_CHECK(!list.sources.empty(), relation.name(), "the {} split has no link", name);
    return Links{tensor(list.sources), tensor(list.targets),
                 ratings.empty() ? Tensor() : tensor(list.ratings)};
  };
  return {links(0, "training"), links(1, "validation"), links(2, "test"), cuts,
          is_by_time(cuts) ? times.name : ""};
}

EdgeIndex distinct_links(const EdgeIndex& edges, bool is_one_type, bool is_directed) {
  auto sources = edges.source().to_vector<int64_t>(), targets = edges.target().to_vector<int64_t>();
  std::vector<std::pair<int64_t, int64_t>> pairs;
  pairs.reserve(sources.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!is_directed && sources[i] > targets[i]) std::swap(sources[i], targets[i]);
    if (!is_one_type || sources[i] != targets[i]) pairs.emplace_back(sources[i], targets[i]);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  sources.resize(pairs.size());
  targets.resize(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) std::tie(sources[i], targets[i]) = pairs[i];
  return {stack({tensor(sources), tensor(targets)}), edges.num_sources(), edges.num_targets()};
}

Deal::Deal(const Tensor& keys, int64_t groups) : starts_(groups + 1) {
  uint64_t seed = 0;
  for (const float draw : rand({3}).to_vector<float>())
    seed = scrambled(seed ^ std::bit_cast<uint32_t>(draw));
  std::vector<int64_t> group_of = keys.to_vector<int64_t>();
  for (int64_t& entry : group_of) {
    entry = static_cast<int64_t>(scrambled(scrambled(entry) ^ seed) % groups);
    ++starts_[entry + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int64_t> next = starts_, order(group_of.size());
  for (int64_t row = 0; row < std::ssize(order); ++row) order[next[group_of[row]]++] = row;
  order_ = tensor(order);
}

Tensor Deal::all_but(int64_t i) const {
  return cat({order_.slice(0, 0, starts_[i]), order_.slice(0, starts_[i + 1], starts_.back())});
}

}  // namespace gnn::pipeline
