// ATen's elementwise ops and reductions. Each overload that is listed has the argument names that
// its function reads.

#include <gnn/indexing/count.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cfloat>
#include <numbers>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

Value times_alpha(const Call& c, const Value& x) { return c.has("alpha") ? x * c["alpha"] : x; }

Results rounded_quotient(const Call& c) {
  const std::string mode = c.text("rounding_mode");
  if (mode.empty()) return c[0] / c[1];
  return mode == "floor" ? combine(c[0], c[1], floor_divide) : truncated_quotient(c[0], c[1]);
}

/// Of masks alone.
template <class Logic>
Results bitwise(const Call& c) {
  GNN_CHECK(result_type(c[0], c[1]) == DType::Bool, "bits", "of integers are not supported");
  const std::vector<Tensor> both = on_one_device({c[0], c[1]});
  return Logic()(both[0], both[1]);
}

Results nan_to_num(const Call& c) {
  if (!c[0].is_floating()) return c[0];
  const Tensor x = upcast(c[0].tensor());
  const double most = x.dtype() == DType::Float64 ? DBL_MAX : FLT_MAX;
  const Tensor bounded =
      where(x > most, c.number("posinf", most), where(x < -most, c.number("neginf", -most), x));
  return where(isnan(x), c.number("nan", 0), bounded);
}

/// The first argument, in the `dtype` that is asked for.
Value typed(const Call& c) { return cast(c[0], c.dtype("dtype", c[0].dtype())); }

template <Reduction kHow>
Results reduce_dims(const Call& c) {
  const Value result = reduce(typed(c), kHow, c.integers("dim"), c.flag("keepdim"));
  return c.has("dtype") ? cast(result, c.dtype("dtype")) : result;
}

template <bool kIsMax>
Results extreme_and_position(const Call& c) {
  const int64_t dim = c.integer("dim");
  const Value positions = position_of_extreme(c[0], dim, kIsMax, true);
  const Value values = take_elements(c[0], dim, positions, false);
  if (c.flag("keepdim")) return Values{values, positions};
  return Values{squeeze(values, {dim}), squeeze(positions, {dim})};
}

template <bool kIsMax>
Results position(const Call& c) {
  if (c.has("dim")) return position_of_extreme(c[0], c.integer("dim"), kIsMax, c.flag("keepdim"));
  const Value flat = position_of_extreme(reshape(c[0], {c[0].numel()}), 0, kIsMax, false);
  return reshape(flat, Shape(c.flag("keepdim") ? c[0].dim() : 0, 1));
}

template <Tensor (*kSpread)(const Tensor&, const Dims&, const VarianceOptions&)>
Results spread(const Call& c) {
  const double correction = c.number("correction", c.flag("unbiased", true) ? 1 : 0);
  return kSpread(upcast(c[0].tensor()), wrapped_dims(c[0], c.integers("dim")),
                 {correction, c.flag("keepdim")});
}

template <Tensor (*kSpread)(const Tensor&, const Dims&, const VarianceOptions&)>
Results spread_and_mean(const Call& c) {
  return Values{spread<kSpread>(c).values[0], reduce_dims<Reduction::Mean>(c).values[0]};
}

template <Tensor (*kTest)(const Tensor&, const Dims&, bool)>
Results truth(const Call& c) {
  return kTest(c[0].in_place(), wrapped_dims(c[0], c.integers("dim")), c.flag("keepdim"));
}

void add_elementwise(OpTable& table) {
  for (const PlainFunction& plain : plain_functions()) table.add(plain.in_aten, plain.function);
  table.add("add.Tensor add.Scalar",
            [](const Call& c) -> Results { return c[0] + times_alpha(c, c[1]); });
  table.add("sub.Tensor sub.Scalar subtract.Tensor",
            [](const Call& c) -> Results { return c[0] - times_alpha(c, c[1]); });
  table.add("rsub.Tensor rsub.Scalar",
            [](const Call& c) -> Results { return c[1] - times_alpha(c, c[0]); });
  table.add(
      "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode true_divide.Tensor divide.Tensor",
      rounded_quotient);
  table.add("floor_divide floor_divide.Scalar", GNN_OF_TWO(floor_divide(a, b)));
  table.add("remainder.Tensor remainder.Scalar", GNN_OF_TWO(remainder(a, b)));
  table.add("fmod.Tensor fmod.Scalar",
            [](const Call& c) -> Results { return truncated_remainder(c[0], c[1]); });
  table.add("pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar pow.Tensor",
            [](const Call& c) -> Results { return power(c[0], c[1]); });
  table.add("square", [](const Call& c) -> Results { return c[0] * c[0]; });
  table.add("rsqrt", [](const Call& c) -> Results { return GNN_FUSING(c[0], rsqrt(v)); });
  table.add("addcmul", [](const Call& c) -> Results {
    return c[0] + c[1] * c[2] * number(c.number("value", 1));
  });
  table.add("addcdiv", [](const Call& c) -> Results {
    return c[0] + c[1] / c[2] * number(c.number("value", 1));
  });
  table.add("lerp.Scalar lerp.Tensor",
            [](const Call& c) -> Results { return c[0] + c[2] * (c[1] - c[0]); });
  table.add("maximum max.other", GNN_OF_TWO(maximum(a, b)));
  table.add("minimum min.other", GNN_OF_TWO(minimum(a, b)));
  table.add("ne.Tensor ne.Scalar", GNN_OF_TWO(a != b));
  table.add("atan2", [](const Call& c) -> Results {
    const DType dtype = as_floating(Value::filled({}, 0, result_type(c[0], c[1]))).dtype();
    return atan2(cast(c[0], dtype).tensor(), cast(c[1], dtype).tensor());
  });
  table.add("log1p", GNN_OF_FLOATS(log1p(v)));
  table.add("expm1", GNN_OF_FLOATS(expm1(v)));
  table.add("log2", GNN_OF_FLOATS(log(v) * std::numbers::log2e));
  table.add("log10", GNN_OF_FLOATS(log(v) * std::numbers::log10e));
  table.add("sinc",
            GNN_OF_FLOATS(where(
                v == 0, 1, sin(std::numbers::pi * v) / (std::numbers::pi * where(v == 0, 1, v)))));
  table.add("logit", [](const Call& c) -> Results {
    const Value p = c.has("eps") ? clamp(c[0], c["eps"], number(1 - c.number("eps"))) : c[0];
    return GNN_FUSING(p, log(v / (1 - v)));
  });
  table.add("logaddexp", [](const Call& c) -> Results {
    const Shape shape = broadcast(c[0].shape(), c[1].shape());
    return logsumexp(stack({expand(c[0], shape), expand(c[1], shape)}, 0), {0}, false);
  });
  table.add("trunc", GNN_AT_ONCE(where(v < 0, ceil(v), floor(v))));
  table.add("isinf", GNN_AT_ONCE(isinf(v)));
  table.add("isfinite", GNN_AT_ONCE(isfinite(v)));
  table.add("nan_to_num", nan_to_num);
  table.add("bitwise_not", GNN_AT_ONCE(v.dtype() == DType::Bool ? ~v : -1 - v));
  table.add("bitwise_and.Tensor __and__.Tensor", bitwise<std::bit_and<>>);
  table.add("bitwise_or.Tensor __or__.Tensor", bitwise<std::bit_or<>>);
  table.add("bitwise_xor.Tensor __xor__.Tensor", bitwise<std::not_equal_to<>>);
  table.add(
      "clamp clamp.Tensor clip clamp_min clamp_min.Tensor clamp_max clamp_max.Tensor",
      [](const Call& c) -> Results { return clamp(c[0], c.optional("min"), c.optional("max")); });
  table.add("masked_fill.Scalar masked_fill.Tensor", [](const Call& c) -> Results {
    return choose(c["mask"], cast(c["value"], c[0].dtype()), c[0]);
  });
}

void add_reductions(OpTable& table) {
  table.add("sum sum.dim_IntList", reduce_dims<Reduction::Sum>);
  table.add("mean mean.dim", reduce_dims<Reduction::Mean>);
  table.add("prod prod.dim_int", reduce_dims<Reduction::Prod>);
  table.add("max amax", reduce_dims<Reduction::Max>);
  table.add("min amin", reduce_dims<Reduction::Min>);
  table.add("max.dim", extreme_and_position<true>);
  table.add("min.dim", extreme_and_position<false>);
  table.add("argmax", position<true>);
  table.add("argmin", position<false>);
  table.add("var var.dim var.correction", spread<var>);
  table.add("std std.dim std.correction", spread<stddev>);
  table.add("var_mean var_mean.dim var_mean.correction", spread_and_mean<var>);
  table.add("std_mean std_mean.dim std_mean.correction", spread_and_mean<stddev>);
  table.add("count_nonzero count_nonzero.dim_IntList", [](const Call& c) -> Results {
    return reduce(cast(c[0], DType::Bool), Reduction::Sum, c.integers("dim"), false);
  });
  table.add("any any.dim any.dims", truth<any>);
  table.add("all all.dim all.dims", truth<all>);
  table.add("logsumexp", [](const Call& c) -> Results {
    return logsumexp(c[0], c.integers("dim"), c.flag("keepdim"));
  });
  table.add("linalg_vector_norm norm.Scalar norm.ScalarOpt_dim", [](const Call& c) -> Results {
    return vector_norm(typed(c), c.number("ord", c.number("p", 2)), c.integers("dim"),
                       c.flag("keepdim"));
  });
  table.add("linalg_norm", [](const Call& c) -> Results {
    const size_t dims = c.has("dim") ? c.integers("dim").size() : c[0].dim();
    GNN_CHECK(dims == 1 || !c.has("ord"), "a matrix norm", "is not supported, but for Frobenius'");
    return vector_norm(typed(c), c.number("ord", 2), c.integers("dim"), c.flag("keepdim"));
  });
  table.add("cumsum", [](const Call& c) -> Results {
    const Tensor sums = cumsum(typed(c).tensor(), c[0].wrap(c.integer("dim")));
    return sums.to(c.dtype("dtype", sums.dtype()));
  });
}

}  // namespace

void add_aten_arithmetic(OpTable& table) {
  table.start("aten::");
  add_elementwise(table);
  add_reductions(table);
}

}  // namespace gnn::importer
