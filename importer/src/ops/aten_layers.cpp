// ATen's products, activations and norms.

#include <gnn/linalg/geometry.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cfloat>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

Results add_product(const Call& c) {
  const double beta = c.number("beta", 1), alpha = c.number("alpha", 1);
  if (beta == 1 && alpha == 1 && c[2].dim() == 2 && c[2].is_floating())
    return linear(c[1], transpose(c[2], 0, 1), c[0]);
  const Value product = matmul(c[1], c[2]) * number(alpha);
  return beta == 0 ? product : product + c[0] * number(beta);
}

Results layer_norm_of(const Call& c) {
  GNN_CHECK(!c.needs(1) && !c.needs(2), "the moments", "are not supported as results");
  return layer_norm(c[0], std::ssize(c.integers("normalized_shape")), c.optional("weight"),
                    c.optional("bias"), c.number("eps", 1e-5));
}

Moments moments_of_batch(const Value& x) {
  std::vector<int64_t> dims = first_integers(x.dim());
  dims.erase(dims.begin() + x.wrap(1));
  const Tensor values = upcast(x.tensor());
  return {mean(values, wrapped_dims(x, dims)),
          var(values, wrapped_dims(x, dims), {.correction = 0})};
}

Results batch_norm_of(const Call& c) {
  if (c.flag("use_input_stats"))
    return instance_norm(c[0], c.optional("weight"), c.optional("bias"), c.number("eps"));
  return batch_norm(
      c[0],
      c.flag("training") ? moments_of_batch(c[0]) : Moments{c["running_mean"], c["running_var"]},
      c.optional("weight"), c.optional("bias"), c.number("eps"));
}

Results prelu_of(const Call& c) {
  const Value slope = c[1];
  Shape along_channels(std::max(c[0].dim() - 1, 1), 1);
  along_channels[0] = slope.numel();
  return prelu(c[0], reshape(slope, along_channels));
}

Results group_norm_of(const Call& c) {
  const int64_t groups = c.integer(c.has("group") ? "group" : "num_groups");
  GNN_CHECK(groups > 0 && c[0].size(1) % groups == 0 && !c.needs(1) && !c.needs(2), "the groups",
            "must divide the channels");
  const int64_t width = detail::row_width(c[0].shape()) / groups;
  const Value rows =
      layer_norm(reshape(c[0], {c[0].size(0) * groups, width}), 1, {}, {}, c.number("eps", 1e-5));
  return scale_channels(reshape(rows, c[0].shape()), c.optional("weight"), c.optional("bias"));
}

Results weight_norm_of(const Call& c) {
  const int64_t kept = c.integer("dim", 0);
  std::vector<int64_t> dims = first_integers(c[0].dim());
  std::erase(dims, kept);
  const Value column = dims.empty() ? GNN_FUSING(c[0], abs(v)) : vector_norm(c[0], 2, dims, true);
  return c[0] * (c[1] / column);
}

/// Unlike a clamp, it passes no gradient on a bound.
Value hard_tanh(const Value& x, double min, double max) {
  const Tensor values = x.tensor();
  return where((values > min) & (values < max), values, gnn::clamp(values.detach(), min, max));
}

Results dot_product_attention(const Call& c) {
  const double scale = c.number("scale", 1 / std::sqrt(static_cast<double>(c[0].size(-1))));
  Value scores = matmul(c[0], transpose(c[1], -1, -2)) * number(scale);
  if (const Value mask = c.optional("attn_mask"); mask.defined())
    scores = mask.is_floating() ? scores + mask : choose(mask, scores, number(-INFINITY));
  if (c.flag("is_causal")) {
    const Device device = Run::current().device();
    scores = choose(arange(scores.size(-2), device).unsqueeze(1) >= arange(scores.size(-1), device),
                    scores, number(-INFINITY));
  }
  const Value has_keys = any(scores.tensor() != -INFINITY, -1, true);
  const Value weights =
      choose(has_keys, softmax(choose(has_keys, scores, number(0)), -1, false), number(0));
  return matmul(dropout(weights, c.number("dropout_p", 0)), c[2]);
}

void add_activations(OpTable& table) {
  table.add("silu", [](const Call& c) -> Results { return GNN_FUSING(c[0], silu(v)); });
  table.add("gelu", [](const Call& c) -> Results { return gelu(c[0], c.text("approximate")); });
  table.add("leaky_relu", [](const Call& c) -> Results {
    const double slope = c.number("negative_slope", 0.01);
    return GNN_FUSING(c[0], leaky_relu(v, slope));
  });
  table.add("elu", [](const Call& c) -> Results {
    return scaled_elu(c[0], c.number("alpha", 1), c.number("scale", 1), c.number("input_scale", 1));
  });
  table.add("selu",
            [](const Call& c) -> Results { return scaled_elu(c[0], kSeluAlpha, kSeluScale); });
  table.add("celu", [](const Call& c) -> Results {
    const double alpha = c.number("alpha", 1);
    return scaled_elu(c[0], alpha, 1, 1 / alpha);
  });
  table.add("softplus", [](const Call& c) -> Results {
    const double beta = c.number("beta", 1), threshold = c.number("threshold", 20);
    return GNN_FUSING(c[0], softplus(v, beta, threshold));
  });
  table.add("log_sigmoid",
            [](const Call& c) -> Results { return GNN_FUSING(c[0], -softplus(-v, 1, 40)); });
  table.add("hardtanh", [](const Call& c) -> Results {
    return hard_tanh(c[0], c.number("min_val", -1), c.number("max_val", 1));
  });
  table.add("relu6", [](const Call& c) -> Results { return hard_tanh(c[0], 0, 6); });
  table.add("hardsigmoid",
            [](const Call& c) -> Results { return hard_sigmoid(c[0], 1.0 / 6, 0.5); });
  table.add("glu", [](const Call& c) -> Results {
    const int64_t dim = c.integer("dim", -1);
    const Values halves = split(c[0], dim, std::vector(2, c[0].size(dim) / 2));
    return halves[0] * GNN_FUSING(halves[1], sigmoid(v));
  });
  table.add("prelu", prelu_of);
  table.add("softmax.int _softmax", [](const Call& c) -> Results {
    return softmax(cast(c[0], c.dtype("dtype", c[0].dtype())), c.integer("dim"), false);
  });
  table.add("log_softmax.int _log_softmax", [](const Call& c) -> Results {
    return softmax(cast(c[0], c.dtype("dtype", c[0].dtype())), c.integer("dim"), true);
  });
  table.add(
      "dropout native_dropout",
      [](const Call& c) -> Results {
        return c.flag("train", true) ? dropout(c[0], c.number("p")) : c[0];
      },
      /*is_deterministic=*/false);
}

}  // namespace

void add_aten_layers(OpTable& table) {
  table.start("aten::");
  add_activations(table);
  table.add("linear",
            [](const Call& c) -> Results { return linear(c[0], c[1], c.optional("bias")); });
  table.add("addmm baddbmm", add_product);
  table.add("outer", [](const Call& c) -> Results { return unsqueeze(c[0], 1) * c[1]; });
  table.add("einsum",
            [](const Call& c) -> Results { return einsum(c.text("equation"), c.list("tensors")); });
  table.add("bilinear", [](const Call& c) -> Results {
    const Value product = einsum("...i,oij,...j->...o", {c[0], c["weight"], c[1]});
    return c.has("bias") ? product + c["bias"] : product;
  });
  table.add("cross", [](const Call& c) -> Results {
    const Shape shape = broadcast(c[0].shape(), c[1].shape());
    const int64_t first_of_three = std::ranges::find(shape, 3) - shape.begin();
    return cross(c[0].tensor(), c[1].tensor(), c[0].wrap(c.integer("dim", first_of_three)));
  });
  table.add("linalg_cross", [](const Call& c) -> Results {
    return cross(c[0].tensor(), c[1].tensor(), c[0].wrap(c.integer("dim", -1)));
  });
  table.add("cdist _cdist_forward", [](const Call& c) -> Results {
    return cdist(c[0].tensor(), c[1].tensor(), c.number("p", 2));
  });
  table.add("cosine_similarity", [](const Call& c) -> Results {
    return cosine_similarity(c[0].tensor(), c[1].tensor(), c[0].wrap(c.integer("dim", 1)),
                             c.number("eps", 1e-8));
  });
  table.add("layer_norm native_layer_norm", layer_norm_of);
  table.add("rms_norm", [](const Call& c) -> Results {
    const double eps = c.number("eps", c[0].dtype() == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
    return rms_norm(c[0], std::ssize(c.integers("normalized_shape")), c.optional("weight"), eps);
  });
  table.add(
      "batch_norm instance_norm _native_batch_norm_legit_no_training "
      "_native_batch_norm_legit.no_stats",
      batch_norm_of);
  table.add("group_norm native_group_norm", group_norm_of);
  table.add("_weight_norm", weight_norm_of);
  table.add("linalg_vecdot", [](const Call& c) -> Results {
    return reduce(c[0] * c[1], Reduction::Sum, {c.integer("dim", -1)}, false);
  });
  table.add("pairwise_distance", [](const Call& c) -> Results {
    return vector_norm(c[0] - c[1] + number(c.number("eps", 1e-6)), c.number("p", 2), {-1},
                       c.flag("keepdim"));
  });
  table.add("scaled_dot_product_attention", dot_product_attention, /*is_deterministic=*/false);
}

}  // namespace gnn::importer
