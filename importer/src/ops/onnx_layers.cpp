// ONNX's products, activations and norms.

#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/base/shapes.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

Results gemm(const Call& c) {
  const Value x = c.flag("transA") && c[0].dim() > 1 ? transpose(c[0], -1, -2) : c[0];
  const Value weight = c.flag("transB") ? c[1] : transpose(c[1], 0, 1);
  const double alpha = c.number("alpha", 1), beta = c.number("beta", 1);
  if (alpha == 1 && beta == 1 && x.is_floating()) return linear(x, weight, c.optional(2));
  const Value product = matmul(x, transpose(weight, 0, 1)) * number(alpha);
  const Value result = c.has(2) && beta != 0 ? product + c[2] * number(beta) : product;
  return x.is_floating() ? result : cast(result, x.dtype());
}

template <bool kAsLogarithm>
Results softmax_along_axis(const Call& c) {
  if (c.opset() >= 13) return softmax(c[0], c.integer("axis", -1), kAsLogarithm);
  // Until then, it is over the axis and all that follow.
  const Shape shape = c[0].shape();
  const int64_t width =
      detail::element_count(std::span(shape).subspan(c[0].wrap(c.integer("axis", 1))));
  return reshape(softmax(reshape(c[0], {-1, width}), 1, kAsLogarithm), shape);
}

int normalized_dims(const Call& c) { return c[0].dim() - c[0].wrap(c.integer("axis", -1)); }

Results layer_normalization(const Call& c) {
  const double eps = c.number("epsilon", 1e-5);
  const Value out = layer_norm(c[0], normalized_dims(c), c[1], c.optional(2), eps);
  if (!c.needs(1) && !c.needs(2)) return out;
  std::vector<int> dims = wrapped_dims(c[0], first_integers(c[0].dim()));
  dims.erase(dims.begin(), dims.end() - normalized_dims(c));
  const Tensor x = upcast(c[0].tensor());
  return Values{out, mean(x, dims, true), rsqrt(var(x, dims, {0, true}) + eps)};
}

Results dropout_and_mask(const Call& c) {
  const Value kept = Value::filled(c[0].shape(), 1, Run::current().default_floating());
  const Value factors = c.flag(2) ? dropout(kept, c.number(1, 0.5)) : kept;
  return Values{c[0] * factors, c.needs(1) ? cast(factors, DType::Bool) : Value()};
}

}  // namespace

void add_onnx_layers(OpTable& table) {
  table.start("");
  table.add("Gemm", gemm);
  table.add("Einsum",
            [](const Call& c) -> Results { return einsum(c.text("equation"), c.inputs()); });
  table.add("LeakyRelu", [](const Call& c) -> Results {
    const double slope = c.number("alpha", 0.01);
    return GNN_FUSING(c[0], leaky_relu(v, slope));
  });
  table.add("Elu",
            [](const Call& c) -> Results { return scaled_elu(c[0], c.number("alpha", 1), 1); });
  table.add("Selu", [](const Call& c) -> Results {
    return scaled_elu(c[0], c.number("alpha", kSeluAlpha), c.number("gamma", kSeluScale));
  });
  table.add("Celu", [](const Call& c) -> Results {
    const double alpha = c.number("alpha", 1);
    return scaled_elu(c[0], alpha, 1, 1 / alpha);
  });
  table.add("Gelu", [](const Call& c) -> Results { return gelu(c[0], c.text("approximate")); });
  table.add("Swish", [](const Call& c) -> Results {
    const double alpha = c.number("alpha", 1);
    return alpha == 1 ? GNN_FUSING(c[0], silu(v)) : GNN_FUSING(c[0], v * sigmoid(v * alpha));
  });
  // From 40 on, it equals its input in float64 too.
  table.add("Softplus",
            [](const Call& c) -> Results { return GNN_FUSING(c[0], softplus(v, 1, 40)); });
  table.add("Softsign",
            [](const Call& c) -> Results { return GNN_FUSING(c[0], v / (abs(v) + 1)); });
  table.add("HardSigmoid", [](const Call& c) -> Results {
    return hard_sigmoid(c[0], c.number("alpha", 0.2), c.number("beta", 0.5));
  });
  table.add("PRelu", [](const Call& c) -> Results { return prelu(c[0], c[1]); });
  table.add("Softmax", softmax_along_axis<false>);
  table.add("LogSoftmax", softmax_along_axis<true>);
  table.add("Dropout", dropout_and_mask, /*is_deterministic=*/false);
  table.add("LayerNormalization", layer_normalization);
  table.add("RMSNormalization", [](const Call& c) -> Results {
    return rms_norm(c[0], normalized_dims(c), c[1], c.number("epsilon", 1e-5));
  });
  table.add("BatchNormalization", [](const Call& c) -> Results {
    return batch_norm(c[0], {c[3], c[4]}, c[1], c[2], c.number("epsilon", 1e-5));
  });
  table.add("InstanceNormalization", [](const Call& c) -> Results {
    return instance_norm(c[0], c[1], c[2], c.number("epsilon", 1e-5));
  });
}

}  // namespace gnn::importer
