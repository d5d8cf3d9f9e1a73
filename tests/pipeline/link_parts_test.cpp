#include "pipeline/src/links/link_parts.h"

#include <gnn/gnn.h>
#include <gnn/pipeline/any_dataset.h>

#include <random>
#include <set>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using pipeline::LinkParts;
using IdPair = std::pair<std::string, std::string>;

class SplitByIds : public ::testing::Test {
 protected:
  struct Split {
    std::vector<IdPair> parts[3];
    pipeline::LinkCuts cuts;
  };

  Split split(const std::string& header, const std::vector<std::string>& rows,
              const pipeline::LinkPartsOptions& options = {}) const {
    const std::string text =
        table_text(header, static_cast<int>(rows.size()), [&](int i) { return rows[i]; });
    const auto tables = std::get<RelatedTables>(load_any_dataset(
        {{"data", scratch.write("links.csv", text)}, {"data.task", "link"}}, nullptr));
    const LinkParts parts = pipeline::split_links(tables, tables.relations[0], options, nullptr);
    Split result{{}, parts.cuts};
    for (int part = 0; const pipeline::Links& links : {parts.train, parts.val, parts.test}) {
      const auto sources = links.sources.to_vector<int64_t>();
      const auto targets = links.targets.to_vector<int64_t>();
      for (size_t i = 0; i < sources.size(); ++i) {
        result.parts[part].emplace_back(tables.tables.front().rows.id_of(sources[i]),
                                        tables.tables.back().rows.id_of(targets[i]));
      }
      ++part;
    }
    return result;
  }

  /// Among 15 nodes, so that there are many repeats, reverses and loops.
  std::vector<std::string> crowded_rows(int count) {
    std::vector<std::string> rows;
    for (int i = 0; i < count; ++i) {
      const auto source = random() % 15, target = random() % 15;
      rows.push_back(fmt::format("n{},n{}", source, target));
    }
    return rows;
  }

  std::mt19937 random{7};
  Scratch scratch;
};

TEST_F(SplitByIds, GivesEachPairToOnePartAndLosesNone) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const bool is_directed = seed % 2 == 0;
    const std::vector<std::string> rows = crowded_rows(120);
    const auto as_link = [&](const IdPair& ends) {
      return is_directed ? ends : IdPair(std::minmax(ends.first, ends.second));
    };
    std::set<IdPair> expected, found;
    for (const std::string& row : rows) {
      const IdPair ends(row.substr(0, row.find(',')), row.substr(row.find(',') + 1));
      if (ends.first != ends.second) expected.insert(as_link(ends));
    }
    const Split result = split("source,target", rows, {is_directed, seed});
    std::map<IdPair, int> part_of;
    size_t pairs[3] = {};
    for (int part = 0; part < 3; ++part) {
      for (const IdPair& ends : result.parts[part]) {
        EXPECT_TRUE(found.insert(as_link(ends)).second);
        const auto [entry, is_new] = part_of.emplace(std::minmax(ends.first, ends.second), part);
        EXPECT_EQ(entry->second, part);
        pairs[part] += is_new ? 1 : 0;
      }
    }
    EXPECT_EQ(found, expected);
    EXPECT_EQ(pairs[1], part_of.size() / 10);
    EXPECT_EQ(pairs[2], part_of.size() / 10);
  }
}

TEST_F(SplitByIds, MovesNoLinkWhenRowsAreSortedOrAdded) {
  std::vector<std::string> rows = crowded_rows(80);
  const Split first = split("source,target", rows);
  for (const std::string& row : crowded_rows(40)) rows.push_back(row);
  std::ranges::sort(rows);
  const Split later = split("source,target", rows, {.cuts = first.cuts});
  for (int part = 0; part < 3; ++part) {
    for (const IdPair& link : first.parts[part])
      EXPECT_EQ(std::ranges::count(later.parts[part], link), 1);
  }
  EXPECT_NE(split("source,target", rows, {.seed = 1}).parts[2],
            split("source,target", rows).parts[2]);
}

TEST_F(SplitByIds, HoldsOutTheLatestFirstLinks) {
  std::vector<std::string> rows;
  for (int day = 29; day >= 10; --day)
    rows.push_back(fmt::format("n{},n{},2024-03-{}", day, day + 1, day));
  // A repeat and a reverse of training links, long after.
  rows.insert(rows.end(), {"n10,n11,2025-01-01", "n12,n11,2025-01-01"});
  const Split result = split("source,target,date", rows);
  using Set = std::set<IdPair>;
  const auto set_of = [&](int part) {
    return Set(result.parts[part].begin(), result.parts[part].end());
  };
  EXPECT_EQ(result.parts[0].size(), 16);
  EXPECT_EQ(set_of(1), Set({{"n26", "n27"}, {"n27", "n28"}}));
  EXPECT_EQ(set_of(2), Set({{"n28", "n29"}, {"n29", "n30"}}));
}

TEST_F(SplitByIds, KeepsTheSameNumberOnTwoSidesApart) {
  const Split result = split("userId,movieId", {"1,1", "1,2", "2,1", "2,2"});
  std::set<IdPair> all;
  for (const auto& part : result.parts) all.insert(part.begin(), part.end());
  EXPECT_EQ(all, std::set<IdPair>({{"1", "1"}, {"1", "2"}, {"2", "1"}, {"2", "2"}}));
  EXPECT_REFUSED(split("source,target", {"a,b", "b,a", "b,c"}), "2 different links");
}

TEST(DealOfRows, PartitionsThemAndKeepsEqualKeysTogether) {
  const std::vector<int64_t> keys = {5, 9, 5, 1, 7, 9, 3, 5, 2, 8, 4, 6};
  const pipeline::Deal deal(tensor(keys), 4);
  std::map<int64_t, int> group_of_key;
  size_t dealt = 0;
  for (int group = 0; group < 4; ++group) {
    std::vector<int64_t> rows = deal.group(group).to_vector<int64_t>();
    dealt += rows.size();
    for (const int64_t row : rows)
      EXPECT_EQ(group_of_key.emplace(keys[row], group).first->second, group);
    for (const int64_t row : deal.all_but(group).to_vector<int64_t>()) rows.push_back(row);
    std::ranges::sort(rows);
    EXPECT_EQ(rows, arange(12).to_vector<int64_t>());
  }
  EXPECT_EQ(dealt, keys.size());
}

}  // namespace
}  // namespace gnn::test
