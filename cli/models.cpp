#include "cli/models.h"

#include <fmt/core.h>
#include <gnn/core/guards.h>
#include <gnn/data/layerwise.h>
#include <gnn/layers/conv/appnp.h>
#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gatv2_conv.h>
#include <gnn/layers/conv/gcn2_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/gin_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/mlp.h>
#include <gnn/layers/sequential.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>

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

/// GINConv, but a sum of the size r enters the network with the size log(1 + r). That loses
/// nothing, and the sums of sums around a hub stay within fp16.
struct CompressedGINConv : MessagePassing {
  explicit CompressedGINConv(const std::shared_ptr<MLP>& network) : nn(adopt("nn", network)) {}

  Tensor forward(const Features& x, const EdgeIndex& edges) const {
    return nn(compressed_sum(Tensor(x).to(DType::Float32), edges).to(x.dtype()));
  }

  Tensor compressed_sum(const Tensor& x, const EdgeIndex& edges) const {
    const AutocastGuard in_fp32(std::nullopt);
    const Tensor sums = x + propagate(edges, [&](const Edges& e) { return e.source(x); });
    const Tensor size = sqrt(mean(square(sums), 1, true) + 1e-6);
    return sums * (log1p(size) / size);
  }

  const MLP& nn;
};

// A first Linear narrows the sparse features, which GINConv would sum at their full width.
std::unique_ptr<NodeModel> gin(const Architecture& architecture, int64_t in, int64_t out) {
  const int64_t hidden = architecture.hidden;
  const Dropout drop{architecture.dropout};
  const auto with_layer = [&]<class Conv>(std::type_identity<Conv>) {
    const auto conv = [&](int64_t width) {
      return std::make_shared<Conv>(mlp({hidden, hidden, width}, {.norm = {}}));
    };
    return std::make_unique<Steps>(Sequential::Options{drop, std::make_shared<Linear>(in, hidden),
                                                       conv(hidden), "relu", drop, conv(out)});
  };
  return architecture.compresses_sums ? with_layer(std::type_identity<CompressedGINConv>())
                                      : with_layer(std::type_identity<GINConv>());
}

std::unique_ptr<NodeModel> appnp(const Architecture& architecture, int64_t in, int64_t out) {
  return std::make_unique<Steps>(Sequential::Options{
      Dropout{architecture.dropout},
      mlp({in, architecture.hidden, out}, {.dropout = architecture.dropout, .norm = {}}),
      std::make_shared<APPNP>(architecture.layers, architecture.alpha)});
}

struct GCN2 : NodeModel {
  GCN2(const Architecture& architecture, int64_t in, int64_t out)
      : rate(architecture.dropout),
        first(add<Linear>("lins.0", in, architecture.hidden)),
        last(add<Linear>("lins.1", architecture.hidden, out)) {
    for (int64_t i = 0; i < architecture.layers; ++i) {
      convs.push_back(&add<GCN2Conv>(fmt::format("convs.{}", i), architecture.hidden,
                                     architecture.alpha,
                                     {.theta = architecture.theta, .layer = i + 1}));
    }
  }

  Tensor forward(const Data& data) const override {
    const Tensor x_0 = relu(first(dropout(data.x, rate, training())));
    Tensor h = x_0;
    for (const GCN2Conv* conv : convs) {
      h = relu(conv->forward(dropout(h, rate, training()), x_0, data.edge_index));
    }
    return last(dropout(h, rate, training()));
  }

  double rate;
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

std::unique_ptr<NodeModel> node_model(const Architecture& architecture, int64_t in, int64_t out) {
  const std::string& name = architecture.name;
  if (name == "gine")
    throw UsageError("gine is a model for many graphs, and this data is one; take edge_sage");
  if (name == "gin") return gin(architecture, in, out);
  if (name == "appnp") return appnp(architecture, in, out);
  if (name == "gcn2") return std::make_unique<GCN2>(architecture, in, out);
  Widths widths = {in};
  for (int64_t i = 1; i < architecture.layers; ++i) widths.push_back(architecture.hidden);
  widths.push_back(out);
  std::unique_ptr<Stack> stack =
      name == "gcn"    ? gcn_stack(widths)
      : name == "sage" ? sage_stack(widths)
                       : gat_stack(widths, {.heads = architecture.heads,
                                            .attention_dropout = architecture.attention_dropout,
                                            .v2 = name == "gatv2"});
  stack->activation = architecture.activation;
  stack->dropout_rate = architecture.dropout;
  return stack;
}

std::unique_ptr<NodeModel> ModelRecipe::make(const std::array<int64_t, 3>& widths) const {
  Architecture sized = architecture;
  sized.hidden = widths[1];
  return node_model(sized, widths[0], widths[2]);
}

const std::map<std::string, ModelRecipe>& model_recipes() {
  static const auto kRecipes = [] {
    const Architecture attention = {
        .hidden = 8, .dropout = 0.6, .activation = "elu", .heads = 8, .attention_dropout = 0.6};
    const Architecture for_tables = {
        .dropout = 0.3, .edge_channels = 32, .both_directions = true, .first_root = true};
    std::map<std::string, ModelRecipe> recipes = {
        {"gcn", {0.01, {.hidden = 16}, true}},
        {"sage", {0.01, {.hidden = 16}, true}},
        {"edge_sage", {0.01, for_tables, true}},
        {"gat", {0.005, attention, true}},
        {"gatv2", {0.005, attention, true}},
        {"gin", {0.01, {.compresses_sums = true}}},
        {"gine", {0.001, {}}},
        {"appnp", {0.01, {.layers = 10, .alpha = 0.1}}},
        {"gcn2", {0.01, {.layers = 8, .dropout = 0.6, .alpha = 0.1, .theta = 0.5}}}};
    for (auto& [name, recipe] : recipes) recipe.architecture.name = name;
    return recipes;
  }();
  return kRecipes;
}

}  // namespace gnn::cli
