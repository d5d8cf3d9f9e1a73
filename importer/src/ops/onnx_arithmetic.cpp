// ONNX's elementwise ops and reductions.

#include <gnn/indexing/count.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>

#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

template <class Function>
Value of_all_inputs(const Call& c, const Function& function) {
  Value result = c[0];
  const Values all = c.inputs();
  for (size_t i = 1; i < all.size(); ++i) result = function(result, all[i]);
  return result;
}

Results is_infinite(const Call& c) {
  const Tensor x = c[0].tensor();
  return isinf(x) & (((x > 0) * c.integer("detect_positive", 1) +
                      (x < 0) * c.integer("detect_negative", 1)) != 0);
}

using Reducer = Value (*)(const Value& x, const std::vector<int64_t>& axes, bool keepdims);

/// The axes went from an attribute to an input, for each op at some opset.
template <Reducer kReducer>
Results over_axes(const Call& c) {
  const std::vector<int64_t> axes = c.has("axes") ? c.integers("axes") : c.integers(1);
  const Value result = axes.empty() && c.flag("noop_with_empty_axes")
                           ? kReducer(unsqueeze(c[0], -1), {-1}, false)
                           : kReducer(c[0], axes, c.flag("keepdims", true));
  return is_integer(c[0].dtype()) ? cast(result, c[0].dtype()) : result;
}

template <Reduction kHow>
Value reduced(const Value& x, const std::vector<int64_t>& axes, bool keepdims) {
  return reduce(kHow == Reduction::Mean && !x.is_floating() ? cast(x, DType::Float64) : x, kHow,
                axes, keepdims);
}

template <int kOrder>
Value norm_of(const Value& x, const std::vector<int64_t>& axes, bool keepdims) {
  return vector_norm(x.is_floating() ? x : cast(x, DType::Float64), kOrder, axes, keepdims);
}

Value sum_of_squares(const Value& x, const std::vector<int64_t>& axes, bool keepdims) {
  return reduce(x * x, Reduction::Sum, axes, keepdims);
}

Value log_of_sum(const Value& x, const std::vector<int64_t>& axes, bool keepdims) {
  return GNN_FUSING(reduce(x, Reduction::Sum, axes, keepdims), log(v));
}

Value reversed(const Value& x, int64_t axis) { return slice(x, axis, -1, INT64_MIN, -1); }

template <bool kIsMax>
Results position_along_axis(const Call& c) {
  const int64_t axis = c.integer("axis", 0);
  const bool keepdims = c.flag("keepdims", true);
  if (!c.flag("select_last_index")) return position_of_extreme(c[0], axis, kIsMax, keepdims);
  return number(c[0].size(axis) - 1) -
         position_of_extreme(reversed(c[0], axis), axis, kIsMax, keepdims);
}

Results running_sum(const Call& c) {
  const int axis = c[0].wrap(c.integer(1));
  const auto turned = [&](const Value& x) { return c.flag("reverse") ? reversed(x, axis) : x; };
  Value sums = cumsum(turned(c[0]).tensor(), axis);
  if (c[0].dtype() == DType::Int32) sums = cast(sums, DType::Int32);
  if (c.flag("exclusive") && sums.numel() > 0) {
    Shape first = sums.shape();
    first[axis] = 1;
    sums = concatenate({Value::filled(first, 0, sums.dtype()), slice(sums, axis, 0, -1)}, axis);
  }
  return turned(sums);
}

}  // namespace

void add_onnx_arithmetic(OpTable& table) {
  table.start("");
  for (const PlainFunction& plain : plain_functions()) table.add(plain.in_onnx, plain.function);
  table.add("Add Sum", [](const Call& c) -> Results { return of_all_inputs(c, std::plus()); });
  table.add("Mean", [](const Call& c) -> Results {
    return of_all_inputs(c, std::plus()) / number(std::ssize(c.inputs()));
  });
  table.add("Sub", [](const Call& c) -> Results { return c[0] - c[1]; });
  table.add("Div", [](const Call& c) -> Results {
    return c[0].is_floating() ? c[0] / c[1] : truncated_quotient(c[0], c[1]);
  });
  table.add("Mod", [](const Call& c) -> Results {
    return c.flag("fmod") ? truncated_remainder(c[0], c[1]) : combine(c[0], c[1], remainder);
  });
  table.add("Pow", [](const Call& c) -> Results {
    if (c[0].is_floating()) return power(c[0], cast(c[1], accumulator_of(c[0].dtype())));
    return cast(power(cast(c[0], DType::Float64), cast(c[1], DType::Float64)), c[0].dtype());
  });
  table.add("Max", [](const Call& c) -> Results {
    return of_all_inputs(c, [](const Value& a, const Value& b) { return combine(a, b, maximum); });
  });
  table.add("Min", [](const Call& c) -> Results {
    return of_all_inputs(c, [](const Value& a, const Value& b) { return combine(a, b, minimum); });
  });
  table.add("Clip",
            [](const Call& c) -> Results { return clamp(c[0], c.optional(1), c.optional(2)); });
  table.add("IsInf", is_infinite);
  table.add("ReduceSum", over_axes<reduced<Reduction::Sum>>);
  table.add("ReduceMean", over_axes<reduced<Reduction::Mean>>);
  table.add("ReduceProd", over_axes<reduced<Reduction::Prod>>);
  table.add("ReduceMax", over_axes<reduced<Reduction::Max>>);
  table.add("ReduceMin", over_axes<reduced<Reduction::Min>>);
  table.add("ReduceL1", over_axes<norm_of<1>>);
  table.add("ReduceL2", over_axes<norm_of<2>>);
  table.add("ReduceSumSquare", over_axes<sum_of_squares>);
  table.add("ReduceLogSum", over_axes<log_of_sum>);
  table.add("ReduceLogSumExp", over_axes<logsumexp>);
  table.add("ArgMax", position_along_axis<true>);
  table.add("ArgMin", position_along_axis<false>);
  table.add("CumSum", running_sum);
}

}  // namespace gnn::importer
