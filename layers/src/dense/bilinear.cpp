#include <gnn/layers/bilinear.h>
#include <gnn/nn/init.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "layers/src/layer_checks.h"

namespace gnn {

Bilinear::Bilinear(int64_t in1_features, int64_t in2_features, int64_t out_features,
                   const Options& options)
    : weight(add_parameter(
          "weight", uniform_init({require_positive("Bilinear", "out_features", out_features),
                                  require_positive("Bilinear", "in1_features", in1_features),
                                  require_positive("Bilinear", "in2_features", in2_features)},
                                 1 / std::sqrt(in1_features)))),
      bias(options.bias
               ? add_parameter("bias", uniform_init({out_features}, 1 / std::sqrt(in1_features)))
               : Parameter()) {}

Tensor Bilinear::forward(const Tensor& a, const Tensor& b) const {
  const Shape sizes = weight.shape();
  require(a.defined() && b.defined() && a.dim() > 0 && a.dim() == b.dim() &&
              a.size(-1) == sizes[1] && b.size(-1) == sizes[2] &&
              std::equal(a.shape().begin(), a.shape().end() - 1, b.shape().begin()),
          "Bilinear", "needs [..., {}] and [..., {}] with the same leading sizes, got {} and {}",
          sizes[1], sizes[2], a, b);
  Shape shape = a.shape();
  shape.insert(shape.end() - 1, sizes[0]);
  const Tensor mapped = linear(b, flatten(weight, 0, 1)).reshape(shape);
  const Tensor out = sum(upcast(mapped) * a.unsqueeze(-2), -1);
  return (bias.defined() ? out + bias : out).to(mapped.dtype());
}

}  // namespace gnn
