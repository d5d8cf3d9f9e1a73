#include <gnn/layers/linear.h>
#include <gnn/models/autoencoder.h>
#include <gnn/models/kge.h>
#include <gnn/models/light_gcn.h>
#include <gnn/models/node2vec.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/adam.h>
#include <gnn/train/trainer.h>

#include <cmath>
#include <set>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_DEVICES(LinkModels);

double log_one_plus_exp(double x) { return std::log1p(std::exp(x)); }

double dot_of_rows(const Array& table, int64_t a, int64_t b) {
  double total = 0;
  for (int64_t k = 0; k < table.width(); ++k) total += table(a, k) * table(b, k);
  return total;
}

/// Nodes 0 to 3 are all linked, and so are 4 to 7.
EdgeIndex two_cliques_of_four(Device device) {
  Indices from, to;
  for (int64_t i = 0; i < 64; ++i) {
    if (i / 8 == i % 8 || i / 32 != i % 8 / 4) continue;
    from.push_back(i / 8);
    to.push_back(i % 8);
  }
  return {stack({tensor(from), tensor(to)}).to(device), 8};
}

template <class Model>
void expect_pyg_loss(Device device, bool has_margin) {
  Model model(9, 2, 4, {.margin = 0.5});
  model.to(device);
  const Tensor head = arange(6, device), relation = remainder(head, 2), tail = head + 3;
  manual_seed(3);
  const TripleIndex wrong = model.random_sample(head, relation, tail);
  EXPECT_TRUE(has_values(wrong.head_index.slice(0, 3, 6), {3, 4, 5}));
  EXPECT_TRUE(has_values(wrong.tail_index.slice(0, 0, 3), {3, 4, 5}));
  const Array good(model(head, relation, tail));
  const Array bad(model(wrong.head_index, wrong.rel_type, wrong.tail_index));
  EXPECT_NE(good.values, bad.values);
  double expected = 0;
  for (int64_t i = 0; i < 6; ++i) {
    expected += has_margin ? std::max(0.0, 0.5 - good[i] + bad[i]) / 6
                           : (log_one_plus_exp(-good[i]) + log_one_plus_exp(bad[i])) / 12;
  }
  manual_seed(3);
  EXPECT_NEAR(model.loss(head, relation, tail).item(), expected, 1e-5);
}

TEST_P(LinkModels, OfTriplesHavePyGsLosses) {
  expect_pyg_loss<TransE>(device(), true);
  expect_pyg_loss<DistMult>(device(), true);
  expect_pyg_loss<ComplEx>(device(), false);
  expect_pyg_loss<RotatE>(device(), false);
}

TEST_P(LinkModels, PenaliseCubedModuli) {
  ComplEx model(2, 1, 2);
  model.node_emb.weight.assign(tensor({{3.0, 0.0}, {-1.0, 0.0}}));
  model.node_emb_im.weight.assign(tensor({{4.0, 0.0}, {0.0, 2.0}}));
  model.rel_emb.weight.assign(tensor({{0.0, 0.0}}));
  model.rel_emb_im.weight.assign(tensor({{-1.0, 0.0}}));
  model.to(device());
  const Tensor penalty = model.n3(indices({0, 1}), indices({0, 0}), indices({1, 1}));
  EXPECT_NEAR(penalty.item(), (125 + 1 + 9 + 9 + 1 + 9) / 2.0, 1e-4);
  penalty.backward();
  EXPECT_TRUE(is_close(model.node_emb.weight.grad(), Array({2, 2}, {22.5, 0, -4.5, 0})));
}

TEST_P(LinkModels, ReadOnlyTheRowsOfASparseTableThatTheyNeed) {
  RotatE model(100, 3, 4, {.sparse = true});
  model.to(device());
  const Tensor head = indices({7, 2}), relation = indices({1, 1});
  const Tensor some = model.score_tails(head, relation, indices({50}));
  EXPECT_TRUE(is_close(some, Array(model.score_tails(head, relation).slice(1, 50, 51))));
  sum(some).backward();
  EXPECT_TRUE(has_values(model.node_emb_im.weight.row_sparse_grad().row_ids, {2, 7, 50}));
  EXPECT_TRUE(has_values(model.rel_emb.weight.row_sparse_grad().row_ids, {1}));
  EXPECT_REFUSED(model(head, indices({1}), head), "RotatE", "2 and 1");
}

TEST_P(LinkModels, DrawNoLinkAsANegative) {
  // Within a clique z_i · z_j is 100 and across it is -100, so one false negative would show.
  const GAE model(std::make_shared<Linear>(1, 1));
  const Tensor z = floats({10, 10, 10, 10, -10, -10, -10, -10}).unsqueeze(1);
  EXPECT_LT(model.recon_loss(z, two_cliques_of_four(device())).item(), 1e-6);
  EXPECT_NEAR(
      model.recon_loss(z, tensor({{0}, {4}}).to(device()), tensor({{0}, {1}}).to(device())).item(),
      200, 1e-3);
  EXPECT_REFUSED(model.decode(z, tensor({{0}, {8}}).to(device())), "pair_dot", "8");
}

TEST_P(LinkModels, SampleOnlyInTraining) {
  VGAE model(std::make_shared<Linear>(1, 1));
  const Tensor mu = full({500, 8}, 2, dtype(), device()), logstd = full_like(mu, std::log(3));
  const Tensor z = model.reparametrize(mu, logstd);
  EXPECT_NEAR(mean(z).item(), 2, 0.2);
  EXPECT_NEAR(stddev(z).item(), 3, 0.2);
  model.eval();
  EXPECT_TRUE(has_same_bits(model.reparametrize(mu, logstd), mu));
  EXPECT_REFUSED(model.kl_loss(), "VGAE", "encode");
}

TEST_P(LinkModels, RecommendTheBestCandidates) {
  LightGCN model(8, 3, 2);
  model.to(device());
  const EdgeIndex edges = two_cliques_of_four(device());
  const Array z(model.get_embedding(edges));
  std::vector<double> expected;
  for (const int64_t source : {6, 1}) {
    Indices order = {7, 0, 3, 4};
    std::ranges::sort(order, {}, [&](int64_t node) { return -dot_of_rows(z, source, node); });
    expected.insert(expected.end(), order.begin(), order.begin() + 2);
  }
  EXPECT_TRUE(has_values(
      model.recommend(edges,
                      {.src_index = indices({6, 1}), .dst_index = indices({7, 0, 3, 4}), .k = 2}),
      expected));
  const Tensor pair = tensor({{6}, {1}}).to(device());
  const double score = dot_of_rows(z, 6, 1);
  EXPECT_NEAR(model.predict_link(edges, pair, {}, true).item(), 1 / (1 + std::exp(-score)), 1e-6);
  EXPECT_NEAR(model.link_pred_loss(model(edges, pair), indices({0})).item(),
              log_one_plus_exp(score), 1e-6);
  EXPECT_REFUSED(model.recommend(edges, {.k = 9}), "LightGCN", "8 candidates");
}

TEST_P(LinkModels, OfWalksHaveTheSkipGramLoss) {
  Node2Vec model(
      two_cliques_of_four(device()), 3,
      {.walk_length = 5, .context_size = 3, .walks_per_node = 2, .num_negative_samples = 2});
  model.to(device());
  const auto [walks, noise] = model.sample(tensor({0, 5}));
  ASSERT_EQ(walks.shape(), (Shape{12, 3}));
  ASSERT_EQ(noise.shape(), (Shape{24, 3}));
  const Array table(model());
  const auto mean_loss = [&](const Tensor& windows, double sign) {
    const Indices ids = windows.to_vector<int64_t>();
    double total = 0;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (i % 3 > 0) total += log_one_plus_exp(sign * dot_of_rows(table, ids[i - i % 3], ids[i]));
    }
    return total / static_cast<double>(2 * windows.size(0));
  };
  EXPECT_NEAR(model.loss(walks, noise).item(), mean_loss(walks, -1) + mean_loss(noise, 1), 1e-5);
  EXPECT_REFUSED(model.sample(tensor({8})), "Node2Vec", "[0, 8)");
}

TEST(Node2VecTraining, SeparatesTwoCliques) {
  manual_seed(0);
  Node2Vec model(
      two_cliques_of_four({}), 4,
      {.walk_length = 6, .context_size = 3, .walks_per_node = 4, .q = 2, .sparse = true});
  Trainer trainer(model, Adam({.lr = 0.1}));
  for (int step = 0; step < 60; ++step) {
    const WalkSample sample = model.sample(arange(8));
    trainer.step([&] { return model.loss(sample.pos_rw, sample.neg_rw); });
  }
  const Array z(model());
  for (int64_t i = 0; i < 64; ++i)
    EXPECT_EQ(dot_of_rows(z, i / 8, i % 8) > 0, i / 32 == i % 8 / 4) << i / 8 << " and " << i % 8;
}

TEST_P(LinkModels, FollowAMetapath) {
  const EdgeType writes = {"writer", "writes", "book"}, written = {"book", "by", "writer"};
  // Writer 2 has no book. The table has the books in rows 0 and 1, and the writers in 2 to 4.
  const EdgeIndex books(tensor({{0, 1, 1}, {0, 0, 1}}).to(device()), 3, 2);
  const EdgeIndexDict edges = {{writes, books}, {written, books.reversed()}};
  MetaPath2Vec model(edges, 4, {writes, written},
                     {.walk_length = 3, .context_size = 4, .walks_per_node = 30, .sparse = true});
  model.to(device());
  const WalkSample sample = model.sample(arange(3));
  const Indices walks = sample.pos_rw.to_vector<int64_t>(),
                noise = sample.neg_rw.to_vector<int64_t>();
  std::set<std::pair<int64_t, int64_t>> steps;
  for (size_t i = 0; i < walks.size(); ++i) {
    if (i % 4 > 0) steps.emplace(walks[i - 1], walks[i]);
    EXPECT_TRUE(i % 2 == 0 ? noise[i] >= 2 && noise[i] < 5 : noise[i] < 2) << i;
  }
  EXPECT_EQ(steps,
            (decltype(steps){{2, 0}, {3, 0}, {3, 1}, {0, 2}, {0, 3}, {1, 3}, {4, 5}, {5, 5}}));
  EXPECT_TRUE(has_same_bits(model("writer", indices({1})), model.embedding(indices({3}))));
  EXPECT_EQ(model("book").shape(), (Shape{2, 4}));
  model.loss(sample.pos_rw, sample.neg_rw).backward();
  EXPECT_EQ(model.embedding.weight.row_sparse_grad().row_ids.numel(), 6);

  EXPECT_REFUSED(model("book", indices({2})), "MetaPath2Vec", "[0, 2)");
  EXPECT_REFUSED(MetaPath2Vec(edges, 4, {writes, writes}), "does not start");
  EXPECT_REFUSED(MetaPath2Vec(edges, 4, {writes}), "ends where it starts");
}

}  // namespace
}  // namespace gnn::test
