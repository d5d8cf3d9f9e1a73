#include <gnn/base/choose.h>
#include <gnn/layers/aggr/basic.h>
#include <gnn/layers/conv/gen_conv.h>
#include <gnn/layers/norm.h>
#include <gnn/linalg/geometry.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include "../options.h"

namespace gnn {

using namespace conv;

namespace {

Aggregation generalised_aggregation(const GENConvOptions& options) {
  const Aggregation::Kind kind =
      options.aggr.count() == 1 ? options.aggr.parts().front().kind : Aggregation::Kind::Module;
  const bool has_t = options.t != 1 || options.learn_t, has_p = options.p != 1 || options.learn_p;
  require(!has_t || kind == Aggregation::Kind::Softmax, "GENConv",
          "t and learn_t need the aggregation softmax, got {}", options.aggr);
  require(!has_p || kind == Aggregation::Kind::PowerMean, "GENConv",
          "p and learn_p need the aggregation powermean, got {}", options.aggr);
  if (has_p)
    return std::make_shared<PowerMeanAggregation>(
        PowerMeanAggregationOptions{options.p, options.learn_p});
  if (!has_t) return options.aggr;
  return std::make_shared<SoftmaxAggregation>(
      SoftmaxAggregationOptions{options.t * options.aggr.parts().front().t, options.learn_t});
}

std::vector<Sequential::Step> expanding_steps(int64_t channels, const GENConvOptions& options) {
  // On a matrix, PyTorch's InstanceNorm1d standardizes each row.
  const Named<Norm> norms[] = {
      {"batch", BatchNormOptions()},
      {"layer", LayerNormOptions{.mode = LayerNormMode::Node}},
      {"instance", LayerNormOptions{.affine = false, .mode = LayerNormMode::Node}},
      {"none", Norm()}};
  const Norm& norm = choose("GENConv", "norm", options.norm, norms);
  const int64_t hidden = channels * require_positive("GENConv", "expansion", options.expansion);
  std::vector<Sequential::Step> steps;
  int64_t in = channels;
  for (int64_t i = 1; i < require_positive("GENConv", "num_layers", options.num_layers); ++i) {
    steps.emplace_back(
        std::make_shared<Linear>(std::exchange(in, hidden), hidden, LinearOptions{options.bias}));
    if (const FeatureLayerPtr layer = norm.make(hidden)) steps.emplace_back(layer);
    // The dropout of 0 gives the steps PyG's numbers.
    steps.insert(steps.end(), {"relu", Dropout{0}});
  }
  steps.emplace_back(std::make_shared<Linear>(in, channels, LinearOptions{options.bias}));
  return steps;
}

Tensor at_width(const Linear* lin, const Features& x) {
  return lin != nullptr ? lin->forward(x) : Tensor(x);
}

}  // namespace

GENConv::GENConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : MessagePassing({generalised_aggregation(options), options.flow}),
      mlp(adopt("mlp", sequential(expanding_steps(out_channels, options)))),
      in_channels_(in_channels),
      edge_channels_(options.edge_dim.value_or(out_channels)),
      eps_(options.eps) {
  const auto from = [&](const char* name, int64_t in) {
    return in == out_channels ? nullptr
                              : &add<Linear>(name, in, out_channels, {.bias = options.bias});
  };
  lin_src = from("lin_src", in_channels.senders);
  lin_dst = from("lin_dst", in_channels.receivers);
  lin_edge = from("lin_edge", edge_channels_);
  lin_aggr_out = from("lin_aggr_out", aggr().out_channels(out_channels));
  require(options.msg_norm || !options.learn_msg_scale, "GENConv",
          "learn_msg_scale needs msg_norm");
  if (!options.msg_norm) return;
  msg_scale_ = add_parameter("msg_norm.scale", ones({1}));
  msg_scale_.requires_grad_(options.learn_msg_scale);
}

Tensor GENConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                        const Tensor& edge_attr) const {
  require_pair("GENConv", x, oriented(edges), in_channels_, Receivers::Optional);
  const Tensor sent = at_width(lin_src, x.senders);
  Tensor shift;
  if (edge_attr.defined())
    shift = at_width(lin_edge, require_edge_features("GENConv", edges, edge_attr, edge_channels_));
  Tensor out = at_width(
      lin_aggr_out, propagate(edges, [&](const Edges& e) {
        return relu(shift.defined() ? e.source(sent) + e.edge(shift) : e.source(sent)) + eps_;
      }));
  if (msg_scale_.defined()) {
    const Tensor own = x.receivers.defined() ? x.receivers.to_dense() : sent;
    out =
        (normalize(upcast(out)) * linalg::vector_norm(upcast(own), 2, 1, true) * msg_scale_.data())
            .to(out.dtype());
  }
  return mlp(x.receivers.defined() ? out + at_width(lin_dst, x.receivers) : out);
}

}  // namespace gnn
