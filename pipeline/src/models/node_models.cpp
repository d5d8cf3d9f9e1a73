#include "pipeline/src/models/node_models.h"

#include <fmt/core.h>
#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/layers/conv/appnp.h>
#include <gnn/layers/conv/gcn2_conv.h>
#include <gnn/layers/conv/gin_conv.h>
#include <gnn/layers/mlp.h>
#include <gnn/layers/sequential.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/layer_stack.h>
#include <gnn/pipeline/settings.h>

#include "pipeline/src/models/edge_sage.h"

namespace gnn::pipeline {
namespace {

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
    return nn(compressed_sum(upcast(x), edges).to(x.dtype()));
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
  require(architecture.mlp_layers == 1 || architecture.mlp_layers == 2, "gin",
          "mlp_layers must be 1 or 2, got {}", architecture.mlp_layers);
  const Dropout drop{architecture.dropout};
  const auto with_layer = [&]<class Conv>(std::type_identity<Conv>) {
    const auto conv = [&](int64_t width) {
      std::vector<int64_t> widths(architecture.mlp_layers, hidden);
      widths.push_back(width);
      return std::make_shared<Conv>(mlp(widths, {.norm = {}}));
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

std::unique_ptr<NodeModel> node_model(const Architecture& architecture, int64_t in, int64_t out) {
  const std::string& name = architecture.name;
  if (name == "gine")
    throw UsageError("gine is a model for many graphs, and this data is one; take edge_sage");
  if (name == "edge_sage") return edge_sage(architecture, in, out);
  if (name == "gin") return gin(architecture, in, out);
  if (name == "appnp") return appnp(architecture, in, out);
  if (name == "gcn2") return std::make_unique<GCN2>(architecture, in, out);
  std::vector<int64_t> widths = {in};
  for (int64_t i = 1; i < architecture.layers; ++i) widths.push_back(architecture.hidden);
  widths.push_back(out);
  std::unique_ptr<LayerStack> stack =
      name == "gcn"    ? gcn_stack(widths)
      : name == "sage" ? sage_stack(widths)
                       : gat_stack(widths, {.heads = architecture.heads,
                                            .attention_dropout = architecture.attention_dropout,
                                            .v2 = name == "gatv2"});
  stack->activation = architecture.activation;
  stack->dropout_rate = architecture.dropout;
  return stack;
}

}  // namespace gnn::pipeline
