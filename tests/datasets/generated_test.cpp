#include <gnn/core/runtime.h>
#include <gnn/datasets/generated.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "tests/io/support.h"

namespace gnn {
namespace {

using io_testing::error_of;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;

using Edges = std::vector<std::pair<int64_t, int64_t>>;  // target, source

Edges edges_of(const Data& data) {
  const std::vector<int64_t> sources = data.edge_index.source().to_vector<int64_t>();
  const std::vector<int64_t> targets = data.edge_index.target().to_vector<int64_t>();
  Edges edges(sources.size());
  for (size_t e = 0; e < edges.size(); ++e) edges[e] = {targets[e], sources[e]};
  return edges;
}

std::vector<float> features_of(const Data& data) { return data.x.to_dense().to_vector<float>(); }

void expect_sorted_simple_and_symmetric(const Edges& edges) {
  EXPECT_EQ(std::adjacent_find(edges.begin(), edges.end(), std::greater_equal()), edges.end());
  for (const auto& [target, source] : edges) {
    ASSERT_NE(source, target);
    ASSERT_TRUE(std::binary_search(edges.begin(), edges.end(), std::pair(source, target)));
  }
}

std::vector<int64_t> histogram(const Tensor& values, int64_t size) {
  std::vector<int64_t> counts(size);
  for (const int64_t value : values.to_vector<int64_t>()) ++counts.at(value);
  return counts;
}

int64_t checksum(const Data& data) {
  const std::vector<int64_t> labels = data.y.to_vector<int64_t>();
  int64_t sum = 0;
  for (const auto& [target, source] : edges_of(data)) sum += target * source + labels[source];
  return sum;
}

TEST(CitationGraph, IsShapedLikeCora) {
  const Data data = citation_graph();
  EXPECT_EQ(data.num_nodes(), 2708);
  EXPECT_EQ(data.num_features(), 1433);
  EXPECT_EQ(data.num_classes(), 7);
  EXPECT_NEAR(data.num_edges(), 10556, 200);
  expect_sorted_simple_and_symmetric(edges_of(data));

  const std::vector<int64_t> zeros_and_ones = histogram(data.x.to_dense(), 2);
  EXPECT_NEAR(zeros_and_ones[1], 49216, 1500);

  const auto y = data.y.to_vector<int64_t>();
  const auto train = data.train_mask.to_vector<int64_t>();
  const auto val = data.val_mask.to_vector<int64_t>();
  const auto test = data.test_mask.to_vector<int64_t>();
  std::vector<int64_t> train_by_class(7);
  for (size_t node = 0; node < y.size(); ++node) {
    ASSERT_LE(train[node] + val[node] + test[node], 1);
    train_by_class[y[node]] += train[node];
  }
  EXPECT_THAT(train_by_class, Each(20));
  EXPECT_EQ(histogram(data.val_mask, 2)[1], 500);
  EXPECT_EQ(histogram(data.test_mask, 2)[1], 1000);
}

TEST(CitationGraph, HasTheHomophilyAskedFor) {
  for (const double homophily : {0.0, 0.8, 1.0}) {
    const Data data = citation_graph({.features = 14, .homophily = homophily});
    const auto y = data.y.to_vector<int64_t>();
    double within_class = 0;
    for (const auto& [target, source] : edges_of(data)) within_class += y[target] == y[source];
    EXPECT_NEAR(within_class / data.num_edges(), homophily, 0.02);
  }
}

TEST(CitationGraph, PapersFavourTheWordsOfTheirClass) {
  const Data data = citation_graph({.features = 1000, .classes = 2});
  const auto x = features_of(data);
  const auto y = data.y.to_vector<int64_t>();
  double own = 0, all = 0;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    all += x[i];
    if (i % 1000 / 500 == y[i / 1000]) own += x[i];
  }
  EXPECT_THAT(own / all, AllOf(Ge(0.57), Le(0.7)));
}

TEST(CitationGraph, DependsOnTheSeedAlone) {
  const Data data = citation_graph({.features = 70, .seed = 5});
  EXPECT_EQ(checksum(data), 25104585202);  // with every standard library
  EXPECT_EQ(features_of(data), features_of(citation_graph({.features = 70, .seed = 5})));
  EXPECT_NE(edges_of(data), edges_of(citation_graph({.features = 70, .seed = 5 + (1ULL << 32)})));
}

TEST(CitationGraph, RefusesImpossibleOptions) {
  EXPECT_THAT(error_of([] { citation_graph({.nodes = 1000}); }), HasSubstr("needs 1640 nodes"));
  EXPECT_THAT(error_of([] { citation_graph({.features = 3}); }), HasSubstr("features is 3"));
  EXPECT_THAT(error_of([] { citation_graph({.classes = 1}); }), HasSubstr("classes is 1"));
  EXPECT_THAT(error_of([] { citation_graph({.homophily = NAN}); }), HasSubstr("homophily is nan"));
}

TEST(PowerLawGraph, HasTheDegreesThatTheSkewImplies) {
  constexpr int64_t kNodes = 20'000, kPairs = 70'000;
  const Data data = power_law_graph({.nodes = kNodes, .pairs = kPairs, .skew = 2});
  expect_sorted_simple_and_symmetric(edges_of(data));
  EXPECT_THAT(data.num_edges(), AllOf(Ge(1.98 * kPairs), Le(2 * kPairs)));

  // An end falls on the first node with probability nodes^(-1 / skew); a tenth are duplicates.
  const std::vector<int64_t> degrees = histogram(data.edge_index.target(), kNodes);
  const auto hub = std::max_element(degrees.begin(), degrees.end());
  EXPECT_NEAR(*hub, 0.9 * 2 * kPairs / std::sqrt(kNodes), 100);
  EXPECT_NE(hub, degrees.begin()) << "the ids are shuffled";

  const Data uniform = power_law_graph({.nodes = kNodes, .pairs = kPairs, .skew = 1});
  EXPECT_THAT(histogram(uniform.edge_index.target(), kNodes), Each(Le(25)));
}

TEST(PowerLawGraph, HasNormalFeaturesUniformLabelsAndTrainsOnTheFirstHalf) {
  const Data data = power_law_graph({.nodes = 5001, .pairs = 10, .features = 33, .classes = 5});
  ASSERT_THAT(data.x.to_dense().shape(), ElementsAre(5001, 33));
  const std::vector<float> x = features_of(data);
  const auto moment = [&](int power) {
    double sum = 0;
    for (const float value : x) sum += std::pow(value, power);
    return sum / x.size();
  };
  EXPECT_NEAR(moment(1), 0, 0.01);
  EXPECT_NEAR(moment(2), 1, 0.02);
  EXPECT_NEAR(moment(4), 3, 0.1);
  EXPECT_THAT(histogram(data.y, 5), Each(AllOf(Ge(880), Le(1120))));

  std::vector<int64_t> first_half(5001);
  std::fill_n(first_half.begin(), 2500, 1);
  EXPECT_EQ(data.train_mask.to_vector<int64_t>(), first_half);
}

TEST(PowerLawGraph, IsTheSameAtAnyThreadCountAndWidth) {
  PowerLawOptions options{.nodes = 3000, .pairs = 140'000, .features = 50, .seed = 9};
  const int threads = num_threads();
  set_num_threads(1);
  const Data serial = power_law_graph(options);
  set_num_threads(3);
  const Data parallel = power_law_graph(options);
  set_num_threads(threads);
  EXPECT_EQ(edges_of(serial), edges_of(parallel));
  EXPECT_EQ(features_of(serial), features_of(parallel));
  EXPECT_EQ(checksum(serial), 584909893176);  // with every standard library

  options.features = 0;
  const Data bare = power_law_graph(options);
  EXPECT_FALSE(bare.x.defined());
  EXPECT_EQ(edges_of(bare), edges_of(serial));
}

TEST(PowerLawGraph, MayHaveNoEdges) {
  EXPECT_EQ(power_law_graph({.nodes = 1}).num_edges(), 0);
  EXPECT_EQ(power_law_graph({.nodes = 4, .pairs = 0}).num_nodes(), 4);
  EXPECT_EQ(power_law_graph({.nodes = 4, .skew = 1e-300}).num_edges(), 0);
}

TEST(PowerLawGraph, RefusesImpossibleOptions) {
  EXPECT_THAT(error_of([] { power_law_graph({.nodes = 0}); }), HasSubstr("nodes is 0"));
  EXPECT_THAT(error_of([] { power_law_graph({.pairs = -1}); }), HasSubstr("pairs is -1"));
  EXPECT_THAT(error_of([] { power_law_graph({.skew = 0}); }), HasSubstr("skew is 0"));
  EXPECT_THAT(error_of([] { power_law_graph({.classes = 0}); }), HasSubstr("classes is 0"));
}

}  // namespace
}  // namespace gnn
