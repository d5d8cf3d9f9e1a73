#include <gnn/ops/factories.h>
#include <gnn/pipeline/feature_encoder.h>
#include <gnn/pipeline/node_split.h>

#include <climits>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

#include "tests/support/tables.h"

namespace gnn::test {
namespace {

using ::testing::Contains;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

class Encoder : public TableTest {
 protected:
  using Values = std::vector<float>;

  /// The first `training` rows train.
  GraphDataset table(const std::string& header, const std::vector<std::string>& rows,
                     int training = INT_MAX, ReadOptions options = {}) const {
    const int count = static_cast<int>(rows.size());
    options.draw_split = false;
    return read(loops(count),
                table_text("id,split," + header, count,
                           [&](int i) {
                             return fmt::format("n{},{},{}", i, i < training ? "train" : "test",
                                                rows[i]);
                           }),
                options);
  }

  /// By way of the saved form.
  static Values encoded(const FeatureEncoder& encoder, const GraphDataset& dataset) {
    return FeatureEncoder::from_json(encoder.to_json())
        .encode(dataset)
        .data.x.to_dense()
        .to_vector();
  }
  static Values encoded(const GraphDataset& dataset) {
    return encoded(FeatureEncoder::fit(dataset), dataset);
  }
  static auto is_near(const Values& expected) { return Pointwise(FloatNear(1e-5F), expected); }
};

TEST_F(Encoder, ScalesByTheTrainingRowsThatHaveAValue) {
  EXPECT_THAT(encoded(table("year", {"2015", "2017", "", "2019"}, 3)),
              is_near({-1, 0, 1, 0, 0, 1, 3, 0}));
  EXPECT_THAT(encoded(table("cents", {"1700000000.01", "1700000000.03"})),
              Pointwise(FloatNear(1e-4F), Values{-1, 1}));
  EXPECT_THAT(encoded(read("a b\nb c\n", "id,year\na,2015\nb,2017\n", {})),
              is_near({-1, 0, 1, 0, 0, 1}));
  EXPECT_THAT(encoded(table("flag,same", {"0,5", "1,5", "1,5"})), is_near({0, 1, 1}));
  EXPECT_THAT(encoded(table("far", {"-1", "1", "1e30"}, 2)), is_near({-1, 1, 5 + std::log(1e30F)}));
}

TEST_F(Encoder, LetsNoOutlierFlattenAColumn) {
  std::vector<std::string> rows(200, "1");
  std::fill_n(rows.begin(), 100, "3");
  rows[7] = "99999999";
  const Values x = encoded(table("amount", rows));
  EXPECT_NEAR(x[0], 1, 1e-5);
  EXPECT_NEAR(x[199], -1, 1e-5);
}

TEST_F(Encoder, GivesEachCategoryAndTagAFeature) {
  const FeatureEncoder encoder =
      FeatureEncoder::fit(table("colour,zip", {"red,7", "Blue,K1", "RED,7", "red,7"}));
  const GraphDataset other =
      table("zip,colour", {"7.0,blue", "8,green", ",Red"}, 0, {.schema = encoder.schema});
  EXPECT_THAT(encoded(encoder, other), is_near({1, 0, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0}));
  EXPECT_THAT(encoder.encode(other).notes, Contains(HasSubstr("'colour'")));
  EXPECT_THAT(encoded(table("genres", {"a|b", "b", "B|a|b", "a"})),
              is_near({1, 1, 0, 1, 1, 1, 1, 0}));
  EXPECT_REFUSED(encoder.encode(table("colour", {"red"})), "no column 'zip'");
}

TEST_F(Encoder, StoresManyCategoriesSparseAndPoolsTheRareOnes) {
  std::vector<std::string> rows;
  rows.reserve(1003);
  for (int i = 0; i < 1003; ++i) rows.push_back(fmt::format("city{}", i < 1000 ? i / 2 : i));
  const GraphDataset dataset = table("city", rows);
  const Features x = FeatureEncoder::fit(dataset).encode(dataset).data.x;
  ASSERT_TRUE(x.is_sparse());
  EXPECT_EQ(x.size(1), 501);
  EXPECT_EQ(x.sparse().nnz(), 1003);
  EXPECT_EQ(x.to_dense()[1002][500].item(), 1);
}

TEST_F(Encoder, GivesADateItsPlaceInTheWeek) {
  // 1970 began on a Thursday.
  const Values x = encoded(table("day", {"1970-01-01", "1970-01-10"}));
  const auto angle = static_cast<float>(2 * std::numbers::pi * 2 / 7);
  EXPECT_THAT(x, is_near({-1, 0, 1, 1, std::sin(angle), std::cos(angle)}));
}

TEST_F(Encoder, ReadsOtherFilesAsTheTrainingData) {
  const FeatureEncoder encoder = FeatureEncoder::fit(table(
      "day", {"01/03/2024", "03/03/2024", "13/13"}, 2, {.missing = {"13/13"}, .day_first = true}));
  EXPECT_THAT(encoded(encoder, table("junk,DAY", {"01/02/2024,02/03/2024", "x,"}, 0,
                                     {.schema = encoder.schema})),
              is_near({0, 0}));
  EXPECT_REFUSED(table("day", {"soon"}, 0, {.schema = encoder.schema}), "column 'day'",
                 "not a date");
  EXPECT_REFUSED(FeatureEncoder::from_json("{}"), "no saved encoder");
}

TEST_F(Encoder, TakesAnEdgeTablesOtherColumns) {
  const GraphDataset dataset =
      read("from,to,weight,how\na,b,1,card\nb,a,3,cash\na,a,1,card\nb,b,3,card\n");
  EXPECT_THAT(FeatureEncoder::fit(dataset).encode(dataset).data.edge_attr.to_vector(),
              is_near({1, 0, -1, 0, 1, 1, 1, 0, -1, 1, 0, 1}));
}

TEST_F(Encoder, PreparesEachColumnOfAnArrayByItself) {
  std::mt19937 random(0);
  constexpr int64_t kRows = 300;
  for (const int64_t width : {5, 99, 100, 121}) {
    Values values(kRows * width);
    double sum = 0, squares = 0;
    for (int64_t row = 0; row < kRows; ++row) {
      const auto income = static_cast<float>(row == 0 ? 0 : random() % 90000);
      values[row * width] = income;
      values[row * width + 1 + random() % (width - 2)] = 1;
      sum += income;
      squares += double{income} * income;
    }
    Values expected = values;
    const double mean = sum / kRows, deviation = std::sqrt(squares / kRows - mean * mean);
    for (int64_t row = 0; row < kRows; ++row)
      expected[row * width] = static_cast<float>((values[row * width] - mean) / deviation);
    const Tensor x = tensor(values, {kRows, width});
    const EdgeIndex none(zeros({2, 0}, DType::Int64), kRows);
    EXPECT_THAT(encoded({.data = {{x, none}}}), is_near(expected)) << width;
    EXPECT_THAT(encoded({.data = {{SparseMatrix::from_dense(x), none}}}), is_near(expected))
        << width;
  }
}

TEST_F(Encoder, FindsEmbeddedNodesByTheirIds) {
  const FeatureEncoder encoder = FeatureEncoder::fit(read("a b\nb c\n"));
  EXPECT_THAT(encoded(encoder, read("c new\nc a\n")), is_near({2, 3, 0}));
  EXPECT_REFUSED(encoder.encode(read("x y\n")), "nodes are others");
}

TEST_F(Encoder, KeepsTheSplitWhateverTheRows) {
  const auto dataset_of = [&](int rows, int step, const char* prefix) {
    return read(fmt::format("{0}0 {0}1\n", prefix),
                table_text("id,label", rows,
                           [&](int i) {
                             return fmt::format("{}{},{}", prefix, i * step % rows,
                                                i * step % rows % 2);
                           }),
                {});
  };
  const auto test_ids = [](const GraphDataset& dataset) {
    std::set<std::string> ids;
    const std::vector<bool> mask = dataset.data.test_mask.to_vector<bool>();
    for (size_t node = 0; node < mask.size(); ++node) {
      if (mask[node]) ids.insert(dataset.id_of(static_cast<int64_t>(node)));
    }
    return ids;
  };
  for (const char* prefix : {"n", ""}) {
    const GraphDataset first = dataset_of(50, 1, prefix);
    const NodeSplit split = NodeSplit::from_json(NodeSplit::of(first).to_json());
    GraphDataset later = dataset_of(61, 7, prefix), other = dataset_of(50, 1, "x");
    EXPECT_NE(test_ids(later), test_ids(first));
    EXPECT_TRUE(split.apply_to(later));
    EXPECT_EQ(test_ids(later), test_ids(first));
    EXPECT_FALSE(split.apply_to(other));
  }
}

}  // namespace
}  // namespace gnn::test
