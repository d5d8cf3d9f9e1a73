#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "neighbours.h"

namespace gnn {
namespace {

using namespace conv;

Tensor unit_rows(const Tensor& x) {
  constexpr double kShortest = 1e-12;
  const Tensor wide = upcast(x);
  const Tensor squares = sum(square(wide), -1, true);
  return (wide / sqrt(clamp(squares, kShortest * kShortest))).to(x.dtype());
}

int64_t projected(int64_t channels) {
  require(channels != kDeferred, "SAGEConv", "project needs in_channels, which is -1");
  return channels;
}

}  // namespace

SAGEConv::SAGEConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : MessagePassing({options.aggr, options.flow}),
      lin(options.project ? &add<Linear>("lin", in_channels.senders, projected(in_channels.senders))
                          : nullptr),
      lin_l(add<Linear>("lin_l", aggr().out_channels(in_channels.senders), out_channels,
                        {.bias = options.bias})),
      lin_r(options.root_weight
                ? &add<Linear>("lin_r", in_channels.receivers, out_channels, {.bias = false})
                : nullptr),
      in_channels_(in_channels),
      normalize_(options.normalize) {}

Tensor SAGEConv::forward(const FeaturePair& x, const EdgeIndex& edges) const {
  require_pair("SAGEConv", x, oriented(edges), in_channels_, Receivers::Optional);
  const Features sent = lin != nullptr ? Features(relu(lin->forward(x.senders))) : x.senders;
  Tensor out = neighbours_and_root(*this, {edges}, {sent, x.receivers}, lin_l, lin_r);
  if (normalize_) return unit_rows(out);
  return out;
}

}  // namespace gnn
