#pragma once

// What ATen and ONNX both have, under other names.

#include <gnn/indexing/sort.h>

#include <cmath>
#include <span>

#include "importer/src/ops/op_table.h"

namespace gnn::importer {

/// An op on the first argument that may be part of a message. `v` is a Tensor or a Message.
#define GNN_FUSING(x, expression) elementwise(x, [=](const auto& v) { return expression; })
/// An op on the first argument, computed at once. `v` is a Tensor.
#define GNN_AT_ONCE(expression)       \
  [](const Call& c) -> Results {      \
    const Tensor v = c[0].in_place(); \
    return expression;                \
  }
/// The same for an op of floating tensors, which takes integers as floats.
#define GNN_OF_FLOATS(expression)                          \
  [](const Call& c) -> Results {                           \
    const Tensor v = upcast(as_floating(c[0]).in_place()); \
    return expression;                                     \
  }
/// An op on the first two arguments, `a` and `b`, as Operands of one type.
#define GNN_OF_TWO(expression)                                                                 \
  [](const Call& c) -> Results {                                                               \
    return combine(c[0], c[1], [](const Operand& a, const Operand& b) { return expression; }); \
  }

/// The functions of one tensor that take no option.
struct PlainFunction {
  std::string_view in_aten, in_onnx;
  Results (*function)(const Call&);
};
std::span<const PlainFunction> plain_functions();

inline Value number(const Operand& value) { return Value::of_number(value); }

Value gelu(const Value& x, const std::string& approximation);
/// scale · x if that is positive, else scale · alpha · (exp(input_scale · x) - 1).
Value scaled_elu(const Value& x, double alpha, double scale, double input_scale = 1);
inline constexpr double kSeluAlpha = 1.6732632423543772, kSeluScale = 1.0507009873554805;
Value hard_sigmoid(const Value& x, double slope, double offset);
Value softmax(const Value& x, int64_t dim, bool as_logarithm);
Value logsumexp(const Value& x, const std::vector<int64_t>& dims, bool keepdim);
/// Drops nothing unless the model is in training mode.
Value dropout(const Value& x, double p);
Value position_of_extreme(const Value& x, int64_t dim, bool is_max, bool keepdim);
Values top_k(const Value& x, int64_t k, int64_t dim, bool largest);
/// `widths` as gnn::pad takes them, and `mode` as either vocabulary names it.
Value pad(const Value& x, const std::vector<int64_t>& widths, const std::string& mode,
          const Value& fill);

}  // namespace gnn::importer
