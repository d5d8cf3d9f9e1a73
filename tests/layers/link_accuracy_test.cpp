// Recipes that were run in PyG, with bounds a little below its means over the seeds 0 to 2.

#include <gnn/core/guards.h>
#include <gnn/data/link_split.h>
#include <gnn/data/transforms.h>
#include <gnn/datasets/planetoid.h>
#include <gnn/datasets/triples.h>
#include <gnn/indexing/sampling.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/models/autoencoder.h>
#include <gnn/models/kge.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/rearrange.h>
#include <gnn/train/adam.h>
#include <gnn/train/link_metrics.h>
#include <gnn/train/metrics.h>
#include <gnn/train/trainer.h>

#include "tests/support/planetoid.h"

namespace gnn::test {
namespace {

struct CoraEncoder : Module {
  GCNConv& first = add<GCNConv>("first", 1433, 32);
  GCNConv& second = add<GCNConv>("second", 32, 16);
  Tensor forward(const Features& x, const EdgeIndex& edges) const {
    return second(relu(first(x, edges)), edges);
  }
};

struct VariationalCoraEncoder : Module {
  GCNConv& first = add<GCNConv>("first", 1433, 32);
  GCNConv& mu = add<GCNConv>("mu", 32, 16);
  GCNConv& logstd = add<GCNConv>("logstd", 32, 16);
  std::pair<Tensor, Tensor> forward(const Features& x, const EdgeIndex& edges) const {
    const Tensor hidden = relu(first(x, edges));
    return {mu(hidden, edges), logstd(hidden, edges)};
  }
};

template <class Score>
double mean_of_three_seeds(const Score& score) {
  double total = 0;
  for (int seed = 0; seed < 3; ++seed) {
    manual_seed(seed);
    total += score();
  }
  ::testing::Test::RecordProperty("mean", std::to_string(total / 3));
  return total / 3;
}

template <template <class, class> class Model, class Encoder>
double cora_link_auc() {
  const Data cora = to_sparse_features(normalize_features(load_planetoid("cora")));
  const auto parts = random_link_split(
      cora, {.num_val = 0.05, .num_test = 0.1, .add_negative_train_samples = false});
  const EdgeIndex links(parts.train.edge_label_index, cora.num_nodes());
  Model<Encoder, InnerProductDecoder> model(std::make_shared<Encoder>());
  Trainer trainer(model, Adam({.lr = 0.01}));
  for (int step = 0; step < 400; ++step) {
    trainer.step([&] {
      Tensor loss = model.recon_loss(model.encode(cora.x, parts.train.edge_index), links);
      if constexpr (requires { model.kl_loss(); }) loss += model.kl_loss() / cora.num_nodes();
      return loss;
    });
  }
  model.eval();
  const NoGradGuard no_grad;
  return roc_auc(
      model.decode(model.encode(cora.x, parts.test.edge_index), parts.test.edge_label_index, false),
      parts.test.edge_label);
}

TEST(SlowLinkAccuracy, OfGaeOnCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_GE(mean_of_three_seeds(cora_link_auc<GAE, CoraEncoder>), 0.885);
}

TEST(SlowLinkAccuracy, OfVgaeOnCora) {
  GNN_SKIP_WITHOUT_PLANETOID();
  EXPECT_GE(mean_of_three_seeds(cora_link_auc<VGAE, VariationalCoraEncoder>), 0.87);
}

double dist_mult_mrr(const KnowledgeGraph& graph) {
  DistMult model(graph.num_entities(), graph.num_relations(), 64);
  Trainer trainer(model, Adam({.lr = 0.01}));
  for (int epoch = 0; epoch < 100; ++epoch) {
    for (const Tensor& batch : split(randperm(graph.train.size(0)), 512)) {
      const std::vector<Tensor> ids = unbind(graph.train[batch], 1);
      trainer.step([&] {
        return cross_entropy(model.score_tails(ids[0], ids[1]), ids[2]) +
               cross_entropy(model.score_heads(ids[1], ids[2]), ids[0]);
      });
    }
  }
  const NoGradGuard no_grad;
  const TripleScorer scorer{graph.num_entities(),
                            [&](const Tensor& heads, const Tensor& relations) {
                              return model.score_tails(heads, relations);
                            },
                            [&](const Tensor& tails, const Tensor& relations) {
                              return model.score_heads(relations, tails);
                            }};
  return mrr(filtered_ranks(scorer, graph.test, graph.all()));
}

TEST(SlowLinkAccuracy, OfDistMultOnUmls) {
  const char* root = std::getenv("GNN_DATA_DIR");
  if (root == nullptr || !holds_triples(std::filesystem::path(root) / "kg/umls"))
    GTEST_SKIP() << "$GNN_DATA_DIR lacks kg/umls";
  const KnowledgeGraph graph = read_triples(std::filesystem::path(root) / "kg/umls");
  EXPECT_GE(mean_of_three_seeds([&] { return dist_mult_mrr(graph); }), 0.65);
}

}  // namespace
}  // namespace gnn::test
