#include <gnn/layers/layer_norm.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/rearrange.h>

#include "gnn/internal/core/part.h"
#include "layers/internal/row_messages.h"
#include "layers/src/layer_checks.h"
#include "layers/src/norm/standardize.h"

namespace gnn {

using namespace detail;

Tensor detail::layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  if (is_part(x) && x.dim() > 1)
    return by_rows(x, [&](const Tensor& own) { return layer_norm(own, weight, bias, eps); });
  Affine affine{weight, bias, eps};
  if (weight.defined() && !bias.defined()) affine.bias = zeros_like(weight);
  if (bias.defined() && !weight.defined()) affine.weight = ones_like(bias);
  return standardize_rows(flatten(x.unsqueeze(0), 0, -2), affine).reshape(x.shape());
}

LayerNorm::LayerNorm(int64_t in_channels, const Options& options)
    : channels_(require_positive("LayerNorm", "in_channels", in_channels)),
      options_(options),
      weight(options.affine ? add_parameter("weight", ones({in_channels})) : Parameter()),
      bias(options.affine ? add_parameter("bias", zeros({in_channels})) : Parameter()) {
  require_epsilon("LayerNorm", options.eps);
  GNN_CHECK(
      options.mode.has_value(), "LayerNorm",
      "needs a mode: {{.mode = gnn::LayerNormMode::Node}} normalises each row, as "
      "torch.nn.LayerNorm does, and {{.mode = gnn::LayerNormMode::Graph}} all nodes of a graph "
      "together, as PyG's LayerNorm does by default");
}

Tensor LayerNorm::forward_graphs(const Features& x, const Tensor& batch) const {
  require_channels("LayerNorm", x, channels_);
  require_batch("LayerNorm", x, batch);
  const Affine affine{weight, bias, options_.eps};
  return options_.mode == LayerNormMode::Node ? standardize_rows(x, affine)
                                              : standardize_graphs(x, batch, affine);
}

}  // namespace gnn
