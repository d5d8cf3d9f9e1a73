#include "importer/src/ops/shared_ops.h"

#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/shift.h>
#include <gnn/ops/softmax.h>

#include <numbers>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

#define GNN_FUNCTION(expression) \
  [](const Call& c) -> Results { return GNN_FUSING(c[0], expression); }

Tensor as_mask(const Operand& x) { return x != 0; }

Results relu_of(const Call& c) {
  if (!c[0].is_floating()) return maximum(c[0].in_place(), 0);
  // A temporary lets ReLU join the product before it.
  return elementwise(c[0], [](auto&& v) { return relu(std::forward<decltype(v)>(v)); });
}

Results abs_of(const Call& c) {
  return c[0].is_floating() ? GNN_FUSING(c[0], abs(v)) : abs(c[0].in_place());
}

template <class Logic>
Results logical(const Call& c) {
  const std::vector<Tensor> both = on_one_device({c[0], c[1]});
  return Logic()(as_mask(both[0]), as_mask(both[1]));
}

const PlainFunction kPlainFunctions[] = {
    {"relu", "Relu", relu_of},
    {"abs", "Abs", abs_of},
    {"neg", "Neg", [](const Call& c) -> Results { return c[0] * number(-1); }},
    {"sigmoid", "Sigmoid", GNN_FUNCTION(sigmoid(v))},
    {"tanh", "Tanh", GNN_FUNCTION(tanh(v))},
    {"log", "Log", GNN_FUNCTION(log(v))},
    {"sin", "Sin", GNN_FUNCTION(sin(v))},
    {"cos", "Cos", GNN_FUNCTION(cos(v))},
    {"tan", "Tan", GNN_FUNCTION(sin(v) / cos(v))},
    {"reciprocal", "Reciprocal", GNN_FUNCTION(reciprocal(v))},
    {"mish", "Mish", GNN_FUNCTION(v* tanh(softplus(v)))},
    {"exp", "Exp",
     [](const Call& c) -> Results {
       return elementwise(
           c[0], [](const auto& v) { return exp(v); }, Kind::Exp);
     }},
    {"sqrt", "Sqrt",
     [](const Call& c) -> Results {
       return elementwise(
           c[0], [](const auto& v) { return sqrt(v); }, Kind::Sqrt);
     }},
    {"hardswish", "HardSwish",
     [](const Call& c) -> Results { return c[0] * hard_sigmoid(c[0], 1.0 / 6, 0.5); }},
    {"erf", "Erf", GNN_OF_FLOATS(erf(v))},
    {"sinh", "Sinh", GNN_OF_FLOATS((expm1(v) - expm1(-v)) / 2)},
    {"cosh", "Cosh", GNN_OF_FLOATS((exp(v) + exp(-v)) / 2)},
    {"atan arctan", "Atan", GNN_OF_FLOATS(atan2(v, ones_like(v)))},
    {"asin arcsin", "Asin", GNN_OF_FLOATS(atan2(v, sqrt((1 - v) * (1 + v))))},
    {"acos arccos", "Acos", GNN_OF_FLOATS(atan2(sqrt((1 - v) * (1 + v)), v))},
    {"sign sgn", "Sign", GNN_AT_ONCE(sign(v))},
    {"floor", "Floor", GNN_AT_ONCE(floor(v))},
    {"ceil", "Ceil", GNN_AT_ONCE(ceil(v))},
    {"round", "Round", GNN_AT_ONCE(round(v))},
    {"isnan", "IsNaN", GNN_AT_ONCE(isnan(v))},
    {"logical_not", "Not", GNN_AT_ONCE(v == 0)},
    {"logical_and", "And", logical<std::bit_and<>>},
    {"logical_or", "Or", logical<std::bit_or<>>},
    {"logical_xor", "Xor", logical<std::not_equal_to<>>},
    {"eq.Tensor eq.Scalar", "Equal", GNN_OF_TWO(a == b)},
    {"lt.Tensor lt.Scalar", "Less", GNN_OF_TWO(a < b)},
    {"le.Tensor le.Scalar", "LessOrEqual", GNN_OF_TWO(a <= b)},
    {"gt.Tensor gt.Scalar", "Greater", GNN_OF_TWO(a > b)},
    {"ge.Tensor ge.Scalar", "GreaterOrEqual", GNN_OF_TWO(a >= b)},
    {"mul.Tensor mul.Scalar multiply.Tensor", "Mul",
     [](const Call& c) -> Results { return c[0] * c[1]; }},
    {"matmul mm bmm mv dot", "MatMul", [](const Call& c) -> Results { return matmul(c[0], c[1]); }},
    {"where.self where.Scalar where.ScalarSelf where.ScalarOther", "Where",
     [](const Call& c) -> Results { return choose(c[0], c[1], c[2]); }},
    {"alias clone contiguous lift_fresh_copy", "Identity",
     [](const Call& c) -> Results { return c[0]; }}};

#undef GNN_FUNCTION

}  // namespace

std::span<const PlainFunction> plain_functions() { return kPlainFunctions; }

Value gelu(const Value& x, const std::string& approximation) {
  if (approximation != "tanh") return GNN_FUSING(x, gelu(v));
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return GNN_FUSING(cast(x, accumulator_of(x.dtype())),
                    v * sigmoid(2 * kScale * (v + 0.044715 * v * square(v))));
}

Value scaled_elu(const Value& x, double alpha, double scale, double input_scale) {
  GNN_CHECK(input_scale > 0, "the scale of the input", "must be positive");
  return GNN_FUSING(x * number(input_scale), elu(v, alpha * input_scale)) *
         number(scale / input_scale);
}

Value hard_sigmoid(const Value& x, double slope, double offset) {
  return clamp(x * number(slope) + number(offset), number(0), number(1));
}

Value softmax(const Value& x, int64_t dim, bool as_logarithm) {
  if (x.numel() == 0) return x;
  const Tensor scores = upcast(x.tensor());
  return as_logarithm ? log_softmax(scores, x.wrap(dim)) : gnn::softmax(scores, x.wrap(dim));
}

Value logsumexp(const Value& x, const std::vector<int64_t>& dims, bool keepdim) {
  return gnn::logsumexp(upcast(as_floating(x).tensor()), wrapped_dims(x, dims), keepdim);
}

Value dropout(const Value& x, double p) {
  return Run::current().training() && p != 0 ? gnn::dropout(x.tensor(), p) : x;
}

Value position_of_extreme(const Value& x, int64_t dim, bool is_max, bool keepdim) {
  return (is_max ? argmax : argmin)(x.tensor(), x.wrap(dim), keepdim);
}

Values top_k(const Value& x, int64_t k, int64_t dim, bool largest) {
  const auto [values, indices] = topk(x.tensor(), k, x.wrap(dim), largest);
  return {values, indices};
}

Value pad(const Value& x, const std::vector<int64_t>& widths, const std::string& mode,
          const Value& fill) {
  const std::map<std::string, PadMode> modes = {
      {"constant", PadMode::Constant},   {"reflect", PadMode::Reflect},
      {"replicate", PadMode::Replicate}, {"edge", PadMode::Replicate},
      {"circular", PadMode::Circular},   {"wrap", PadMode::Circular}};
  GNN_CHECK(modes.contains(mode), "pad", "has no mode {}", detail::excerpt(mode));
  return gnn::pad(x.tensor(), widths, {modes.at(mode), fill.defined() ? fill.number().real() : 0});
}

}  // namespace gnn::importer
