#include <gnn/data/batch.h>
#include <gnn/data/transforms.h>
#include <gnn/ops/factories.h>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Graphs);

TEST_P(Graphs, KeepIndicesLabelsAndMasksWhenCast) {
  const Tensor ends = tensor({{2049, 65505}, {16777217, 0}});
  const Data original{.x = tensor({{0.5}}),
                      .edge_index = EdgeIndex(ends, 16777218),
                      .edge_weight = tensor({1.0, 2.0}),
                      .y = tensor({2049}),
                      .train_mask = tensor({true})};
  const Data data = original.to(device()).to(dtype());
  EXPECT_TRUE(has_same_bits(data.edge_index.to_tensor(), ends));
  EXPECT_TRUE(has_same_bits(data.y, original.y));
  EXPECT_TRUE(has_same_bits(data.train_mask, original.train_mask));
  EXPECT_EQ(data.x.dtype(), dtype());
  EXPECT_EQ(data.edge_weight.dtype(), dtype());
  EXPECT_EQ(data.edge_index.device(), device());
  EXPECT_EQ(data.num_classes(), 2050);
  EXPECT_REFUSED(data.to(DType::Int32), "floating");
}

TEST_P(Graphs, KeepARegressionsTargetsWhenCast) {
  const Data original{.x = ones({2, 1}), .y = tensor({1000.3, 250'000.0}).to(wide())};
  EXPECT_TRUE(has_same_bits(original.to(device()).to(dtype()).y, original.y));
  const Batch batch = Batch::from_data_list({original}).to(device());
  EXPECT_TRUE(has_same_bits(batch.to(dtype()).y, original.y));
}

TEST_P(Graphs, NormaliseDenseAndSparseFeaturesAlike) {
  const Data data{.x = floats({1, 3, 0, 0, 0.5, 0}).reshape({3, 2})};
  const std::vector<double> expected = {0.25, 0.75, 0, 0, 0.5, 0};
  EXPECT_TRUE(has_values(normalize_features(data).x, expected));
  const Data sparse = normalize_features(to_sparse_features(data));
  EXPECT_EQ(sparse.x.sparse().nnz(), 3);
  EXPECT_TRUE(has_values(sparse.x.to_dense(), expected));

  const Data negative{.x = floats({-1, 0, 2}).reshape({1, 3})};
  EXPECT_TRUE(has_values(normalize_features(negative).x, {0, 0.25, 0.75}));
  EXPECT_REFUSED(normalize_features(to_sparse_features(negative)), "negative");
}

}  // namespace
}  // namespace gnn::test
