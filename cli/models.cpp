#include "cli/models.h"

#include <fmt/core.h>
#include <gnn/data/layerwise.h>
#include <gnn/layers/appnp.h>
#include <gnn/layers/gat_conv.h>
#include <gnn/layers/gatv2_conv.h>
#include <gnn/layers/gcn2_conv.h>
#include <gnn/layers/gcn_conv.h>
#include <gnn/layers/gin_conv.h>
#include <gnn/layers/mlp.h>
#include <gnn/layers/sage_conv.h>
#include <gnn/layers/sequential.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>

#include "cli/errors.h"

namespace gnn::cli {
namespace {

using Widths = std::vector<int64_t>;

constexpr double kDropout = 0.5;

template <class Conv>
std::vector<GraphLayer> plain_layers(const Widths& widths) {
  std::vector<GraphLayer> convs;
  for (size_t i = 1; i < widths.size(); ++i) {
    convs.emplace_back(std::make_shared<Conv>(widths[i - 1], widths[i]));
  }
  return convs;
}

/// On a sampled batch, each layer computes only the rows that the next one reads.
struct SageStack : Stack {
  using Stack::Stack;

  Tensor layer(size_t i, const Features& h, const EdgeIndex& edges) const {
    const Features x = input_of(i, h);
    const Features targets = x.is_sparse() ? x[arange(edges.num_targets(), x.device())]
                                           : Features(Tensor(x).slice(0, 0, edges.num_targets()));
    return static_cast<const SAGEConv&>(*convs[i].module())(FeaturePair{x, targets}, edges);
  }

  Tensor forward_sampled(const SampledBatch& batch) const override {
    Features h = batch.x;
    for (int i = 0; i < std::ssize(convs); ++i) h = layer(i, h, batch.layer_edges(i));
    return h;
  }

  Tensor forward_large(const Data& data, const Embed& embed) const override {
    return infer_layerwise({data.x, data.edge_index}, static_cast<int>(convs.size()),
                           [&](int i, const SampledBatch& batch) {
                             return layer(i, i == 0 ? embed(batch).x : batch.x,
                                          batch.layer_edges(0));
                           },
                           {.distributed = true});
  }
};

struct Steps : NodeModel {
  explicit Steps(Sequential::Options&& steps) : net(add<Sequential>("net", std::move(steps))) {}
  Tensor forward(const Data& data) const override { return net(data.x, data.edge_index); }

  Sequential& net;
};

// A first Linear narrows the sparse features, which GINConv would sum at their full width.
std::unique_ptr<NodeModel> gin(const Widths& widths) {
  const int64_t hidden = widths[1];
  const auto conv = [&](int64_t out) {
    return std::make_shared<GINConv>(mlp({hidden, hidden, out}, {.norm = {}}));
  };
  return std::make_unique<Steps>(
      Sequential::Options{Dropout{kDropout}, std::make_shared<Linear>(widths[0], hidden),
                          conv(hidden), "relu", Dropout{kDropout}, conv(widths[2])});
}

std::unique_ptr<NodeModel> gine(const Widths& /*widths*/) {
  throw UsageError("gine is a model for many graphs, and this data is one; take gin");
}

std::unique_ptr<NodeModel> appnp(const Widths& widths) {
  return std::make_unique<Steps>(
      Sequential::Options{Dropout{kDropout}, mlp(widths, {.dropout = kDropout, .norm = {}}),
                          std::make_shared<APPNP>(/*hops=*/10, /*alpha=*/0.1)});
}

struct GCN2 : NodeModel {
  static constexpr int64_t kLayers = 8;
  static constexpr double kRate = 0.6;

  explicit GCN2(const Widths& widths)
      : first(add<Linear>("lins.0", widths[0], widths[1])),
        last(add<Linear>("lins.1", widths[1], widths[2])) {
    constexpr double kAlpha = 0.1;
    for (int64_t i = 0; i < kLayers; ++i) {
      convs.push_back(&add<GCN2Conv>(fmt::format("convs.{}", i), widths[1], kAlpha,
                                     {.theta = 0.5, .layer = i + 1}));
    }
  }

  Tensor forward(const Data& data) const override {
    const Tensor x_0 = relu(first(dropout(data.x, kRate, training())));
    Tensor h = x_0;
    for (const GCN2Conv* conv : convs) {
      h = relu(conv->forward(dropout(h, kRate, training()), x_0, data.edge_index));
    }
    return last(dropout(h, kRate, training()));
  }

  Linear &first, &last;
  std::vector<const GCN2Conv*> convs;
};

}  // namespace

Stack::Stack(std::vector<GraphLayer> layers, Activation between, double p)
    : convs(std::move(layers)), activation(between), dropout_rate(p) {
  for (size_t i = 0; i < convs.size(); ++i) adopt(fmt::format("conv{}", i + 1), convs[i].module());
}

Features Stack::input_of(size_t i, Features h) const {
  if (i == 0) return dropout(h, dropout_rate, drops_input && training());
  Tensor own = std::exchange(h, {});
  return dropout(activation(std::move(own)), dropout_rate, training());
}

Tensor Stack::forward(const Data& data) const {
  const Tensor weights = takes_edge_weights ? data.edge_weight : Tensor();
  Features h = data.x;
  for (size_t i = 0; i < convs.size(); ++i) {
    h = input_of(i, std::move(h));
    h = convs[i](h, data.edge_index, weights);
  }
  return h;
}

std::unique_ptr<Stack> gcn_stack(const Widths& widths) {
  auto stack = std::make_unique<Stack>(plain_layers<GCNConv>(widths), "relu", kDropout);
  stack->takes_edge_weights = true;
  return stack;
}

std::unique_ptr<Stack> sage_stack(const Widths& widths) {
  return std::make_unique<SageStack>(plain_layers<SAGEConv>(widths), "relu", kDropout);
}

std::unique_ptr<Stack> gat_stack(const Widths& widths, const AttentionRecipe& recipe) {
  std::vector<GraphLayer> convs;
  int64_t in = widths[0];
  for (size_t i = 1; i < widths.size(); ++i) {
    const GATOptions options = {.heads = i + 1 < widths.size() ? recipe.heads : 1,
                                .dropout = recipe.attention_dropout};
    convs.push_back(recipe.v2 ? GraphLayer(std::make_shared<GATv2Conv>(in, widths[i], options))
                              : GraphLayer(std::make_shared<GATConv>(in, widths[i], options)));
    in = widths[i] * options.heads;
  }
  return std::make_unique<Stack>(convs, recipe.activation, recipe.dropout);
}

const std::map<std::string, ModelRecipe>& model_recipes() {
  static const std::map<std::string, ModelRecipe> kRecipes = {
      {"gcn", {16, 0.01, gcn_stack, true}},
      {"sage", {16, 0.01, sage_stack, true}},
      {"gat", {8, 0.005, [](const Widths& widths) { return gat_stack(widths); }, true}},
      {"gatv2",
       {8, 0.005, [](const Widths& widths) { return gat_stack(widths, {.v2 = true}); }, true}},
      {"gin", {64, 0.01, gin}},
      {"gine", {64, 0.001, gine}},
      {"appnp", {64, 0.01, appnp}},
      {"gcn2", {64, 0.01, [](const Widths& widths) { return std::make_unique<GCN2>(widths); }}}};
  return kRecipes;
}

}  // namespace gnn::cli
