#pragma once

#include <gnn/layers/checks.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/arithmetic.h>

namespace gnn {

template <class Conv>
struct DirGNNConvOptions {
  double alpha = 0.5;
  bool root_weight = true;
  /// Of the two layers. Their `add_self_loops` and `root_weight` are turned off.
  typename Conv::Options conv = {};
};

/// Rossi et al.'s layer for directed graphs, with one `Conv` for each direction:
///
///     x' = (1 - alpha) conv_in(x, edges) + alpha conv_out(x, reversed edges) + lin(x)
///
///     add<gnn::DirGNNConv<gnn::SAGEConv>>("conv", 16, 32, {.alpha = 0.25})
///
/// x: [N, in], sparse if `Conv` takes that;  result: [N, out].
template <class Conv>
class DirGNNConv : public MessagePassing, public Callable<DirGNNConv<Conv>> {
 public:
  using Options = DirGNNConvOptions<Conv>;
  DirGNNConv(int64_t in_channels, int64_t out_channels, const Options& options = {})
      : conv_in(add<Conv>("conv_in", in_channels, out_channels, without_own_row(options.conv))),
        conv_out(add<Conv>("conv_out", in_channels, out_channels, without_own_row(options.conv))),
        lin(options.root_weight ? &add<Linear>("lin", in_channels, out_channels) : nullptr),
        alpha_(require_fraction("DirGNNConv", "alpha", options.alpha)) {}

  Tensor forward(const Features& x, const EdgeIndex& edges) const {
    const Tensor out =
        (1 - alpha_) * conv_in.forward(x, edges) + alpha_ * conv_out.forward(x, edges.reversed());
    return lin != nullptr ? out + lin->forward(x) : out;
  }

  Conv &conv_in, &conv_out;
  Linear* const lin;  ///< null without `root_weight`

 private:
  static typename Conv::Options without_own_row(typename Conv::Options options) {
    if constexpr (requires { options.add_self_loops; }) options.add_self_loops = false;
    if constexpr (requires { options.root_weight; }) options.root_weight = false;
    return options;
  }

  double alpha_;
};

}  // namespace gnn
