#include <fmt/core.h>
#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gatv2_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/pipeline/layer_stack.h>

namespace gnn {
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
struct SageStack : LayerStack {
  using LayerStack::LayerStack;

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

  Tensor forward_large(const Data& data, const Embed& embed,
                       const LayerwiseOptions& options) const override {
    return infer_layerwise(
        {data.x, data.edge_index}, static_cast<int>(convs.size()),
        [&](int i, const SampledBatch& batch) {
          return layer(i, i == 0 ? embed(batch).x : batch.x, batch.layer_edges(0));
        },
        options);
  }
};

}  // namespace

LayerStack::LayerStack(std::vector<GraphLayer> layers, Activation between, double p)
    : convs(std::move(layers)), activation(between), dropout_rate(p) {
  for (size_t i = 0; i < convs.size(); ++i) adopt(fmt::format("conv{}", i + 1), convs[i].module());
}

Features LayerStack::input_of(size_t i, Features h) const {
  if (i == 0) return dropout(h, dropout_rate, drops_input && training());
  Tensor own = std::exchange(h, {});
  return dropout(activation(std::move(own)), dropout_rate, training());
}

Tensor LayerStack::forward(const Data& data) const {
  const Tensor weights = takes_edge_weights ? data.edge_weight : Tensor();
  Features h = data.x;
  for (size_t i = 0; i < convs.size(); ++i) {
    h = input_of(i, std::move(h));
    h = convs[i](h, data.edge_index, weights);
  }
  return h;
}

std::unique_ptr<LayerStack> gcn_stack(const Widths& widths) {
  auto stack = std::make_unique<LayerStack>(plain_layers<GCNConv>(widths), "relu", kDropout);
  stack->takes_edge_weights = true;
  return stack;
}

std::unique_ptr<LayerStack> sage_stack(const Widths& widths) {
  return std::make_unique<SageStack>(plain_layers<SAGEConv>(widths), "relu", kDropout);
}

std::unique_ptr<LayerStack> gat_stack(const Widths& widths, const GATStackOptions& options) {
  std::vector<GraphLayer> convs;
  int64_t in = widths[0];
  for (size_t i = 1; i < widths.size(); ++i) {
    const GATOptions layer = {.heads = i + 1 < widths.size() ? options.heads : 1,
                              .dropout = options.attention_dropout};
    convs.push_back(options.v2 ? GraphLayer(std::make_shared<GATv2Conv>(in, widths[i], layer))
                               : GraphLayer(std::make_shared<GATConv>(in, widths[i], layer)));
    in = widths[i] * layer.heads;
  }
  return std::make_unique<LayerStack>(convs, options.activation, options.dropout);
}

}  // namespace gnn
