#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>

#include "gnn/internal/base/shapes.h"
#include "importer/src/values/ops.h"
#include "layers/internal/row_messages.h"

namespace gnn::importer {
namespace {

/// Masks, integers, floats.
int category_of(DType dtype) {
  return is_floating(dtype) ? 2 : static_cast<int>(is_integer(dtype));
}

/// Python numbers, tensors with no dimension, other tensors.
int priority_of(const Value& x) { return x.node().is_python_number ? 0 : x.dim() == 0 ? 1 : 2; }

/// Whether `x` is just a number to an op whose result has this shape.
bool is_number_beside(const Value& x, const Value& other, const Shape& shape) {
  return x.is_filled() && !other.is_filled() && other.shape() == shape;
}

bool has_rows_of(const Value& x, const Shape& shape) {
  return x.dim() == std::ssize(shape) && x.size(0) == shape[0];
}

template <class Function>
Value with_number(const Value& x, double number, bool number_is_first, Kind kind,
                  const Function& function) {
  Value result = elementwise(
      x, [=](const auto& v) { return number_is_first ? function(number, v) : function(v, number); },
      kind);
  if (result.is_pending()) result.node().number = number;
  return result;
}

/// `shared` is the same for all rows.
template <class Function>
Value with_shared(const Value& rows, const Tensor& shared, bool shared_is_first, Node node,
                  const Function& function) {
  node.inputs = {rows};
  node.on_tensors = [=](std::vector<Tensor>& in) {
    return shared_is_first ? function(shared, std::move(in[0]))
                           : function(std::move(in[0]), shared);
  };
  node.on_messages = [=](const std::vector<Message>& in) {
    const Message other = detail::shared_message(shared);
    return shared_is_first ? function(other, in[0]) : function(in[0], other);
  };
  return Value(std::move(node));
}

/// `function` takes two of tensors, messages and numbers.
template <class Function>
Value arithmetic(const Value& left, const Value& right, DType dtype, Kind kind,
                 const Function& function) {
  const Shape shape = broadcast(left.shape(), right.shape());
  if (!can_fuse(shape, dtype) || (left.is_filled() && right.is_filled())) {
    return combine(cast(left, dtype), cast(right, dtype),
                   [](const Operand& x, const Operand& y) { return Function()(x, y); });
  }
  if (is_number_beside(right, left, shape)) {
    return with_number(cast(left, dtype), right.node().number.real(), false, Kind::Other, function);
  }
  if (is_number_beside(left, right, shape)) {
    return with_number(cast(right, dtype), left.node().number.real(), true, Kind::Other, function);
  }
  // Messages and tensors both mix half with fp32 as they are.
  const auto operand = [&](const Value& x) {
    return is_half(x.dtype()) && dtype == DType::Float32 ? x : cast(x, dtype);
  };
  const Value a = operand(left), b = operand(right);
  if (!has_rows_of(b, shape)) return with_shared(a, b.tensor(), false, {shape, dtype}, function);
  if (!has_rows_of(a, shape)) return with_shared(b, a.tensor(), true, {shape, dtype}, function);
  return Value(
      Node{shape,
           dtype,
           kind,
           {a, b},
           [=](std::vector<Tensor>& in) { return function(std::move(in[0]), std::move(in[1])); },
           [=](const std::vector<Message>& in) { return function(in[0], in[1]); }});
}

/// A sum of two tensors may go into one of them, and join the product before it.
struct Plus {
  template <class A, class B>
  auto operator()(A&& a, B&& b) const {
    using std::remove_cvref_t;
    if constexpr (std::is_same_v<remove_cvref_t<A>, Tensor> &&
                  std::is_same_v<remove_cvref_t<B>, Tensor>) {
      return add_into(std::forward<A>(a), std::forward<B>(b));
    } else {
      return a + b;
    }
  }
};

bool has_product(const Value& x, int& budget) {
  if (!x.is_pending() || !x.node().on_messages || --budget < 0) return false;
  return x.node().kind == Kind::Linear ||
         std::ranges::any_of(x.node().inputs,
                             [&](const Value& input) { return has_product(input, budget); });
}

/// Stored weights on gathered rows make a sparse product, which is the fastest form.
void store_if_weights(const Value& weights, const Value& rows) {
  int budget = 32;
  if (is_pending(rows, Kind::Gather) && weights.is_pending() && weights.numel() < rows.numel() &&
      !has_product(weights, budget))
    compute(weights);
}

bool changes_nothing(const Value& x, const Value& other, double neutral) {
  // Adding 0 turns -0 into +0, which a scatter's sums are already.
  if (neutral == 0 && x.is_floating() && !is_pending(x, Kind::Scatter)) return false;
  return other.is_filled_with(neutral) && !x.node().is_python_number &&
         broadcast(x.shape(), other.shape()) == x.shape() && result_type(x, other) == x.dtype();
}

}  // namespace

bool can_fuse(const Shape& shape, DType dtype) {
  constexpr int64_t kWidestRow = 4096;
  return is_floating(dtype) && !shape.empty() && detail::element_count(shape) > 0 &&
         detail::row_width(shape) <= kWidestRow;
}

DType result_type(const Value& a, const Value& b) {
  if (priority_of(a) < priority_of(b)) return result_type(b, a);
  const auto own_type = [](const Value& x) {
    return x.node().is_python_number && x.is_floating() ? Run::current().default_floating()
                                                        : x.dtype();
  };
  if (priority_of(a) == priority_of(b)) return promote_types(own_type(a), own_type(b));
  return category_of(b.dtype()) > category_of(a.dtype()) ? own_type(b) : a.dtype();
}

Value cast(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.is_filled() && !is_half(dtype)) return Value::filled(x.shape(), x.node().number, dtype);
  return x.in_place().to(dtype);
}

Value cast_like(const Value& x, const Value& other) {
  const auto unrounded = [](DType dtype) {
    return dtype == Run::current().product_type(DType::Float32) ? DType::Float32 : dtype;
  };
  const DType wanted = unrounded(other.dtype());
  return unrounded(x.dtype()) == wanted ? x : cast(x, wanted);
}

Value as_floating(const Value& x) {
  return x.is_floating() ? x : cast(x, Run::current().default_floating());
}

Value detach(const Value& x) {
  if (!grad_enabled() || !x.is_floating() || x.is_filled()) return x;
  return Value(Node{x.shape(), x.dtype(), Kind::Detach, {x}, [](std::vector<Tensor>& in) {
                      return in[0].detach();
                    }});
}

Value combine(const Value& a, const Value& b, TensorFunction function) {
  const DType dtype = result_type(a, b);
  const Shape shape = broadcast(a.shape(), b.shape());
  const Value left = cast(a, dtype), right = cast(b, dtype);
  if (left.is_filled() && right.is_filled()) {
    const Operand number = left.node().number;
    const Tensor one = number.is_integer() ? tensor(std::vector{number.integer()})
                                           : tensor(std::vector{number.real()});
    const Value result = function(one, right.node().number);
    return Value::filled(shape, result.number(),
                         result.dtype() == DType::Bool ? DType::Bool : dtype);
  }
  if (dtype != DType::Bool && is_number_beside(right, left, shape))
    return function(left.in_place(), right.node().number);
  const std::vector<Tensor> both = on_one_device({left, right});
  const Tensor result = function(both[0], both[1]);
  return dtype == DType::Bool ? result.to(dtype) : result;
}

Value add(const Value& a, const Value& b) {
  if (changes_nothing(a, b, 0)) return a;
  if (changes_nothing(b, a, 0)) return b;
  const DType dtype = result_type(a, b);
  if (dtype == a.dtype() && can_fuse(a.shape(), dtype) &&
      is_number_beside(b, a, broadcast(a.shape(), b.shape())))
    return with_number(a, b.node().number.real(), false, Kind::AddNumber, Plus());
  return arithmetic(a, b, dtype, Kind::Other, Plus());
}

Value subtract(const Value& a, const Value& b) {
  return arithmetic(a, b, result_type(a, b), Kind::Subtract,
                    [](const auto& x, const auto& y) { return x - y; });
}

Value multiply(const Value& a, const Value& b) {
  if (changes_nothing(a, b, 1)) return a;
  if (changes_nothing(b, a, 1)) return b;
  if (a.is(b) && a.is_floating()) return power(a, Value::of_number(2));
  store_if_weights(a, b);
  store_if_weights(b, a);
  return arithmetic(a, b, result_type(a, b), Kind::Multiply,
                    [](const auto& x, const auto& y) { return x * y; });
}

Value divide(const Value& a, const Value& b) {
  if (Value known = recognize_quotient(a, b); known.defined()) return known;
  const DType dtype = result_type(a, b);
  return arithmetic(a, b, is_floating(dtype) ? dtype : Run::current().default_floating(),
                    Kind::Other, [](const auto& x, const auto& y) { return x / y; });
}

Value power(const Value& base, const Value& exponent) {
  const DType dtype = result_type(base, exponent);
  if (!is_floating(dtype)) {
    const Value exact = power(cast(base, DType::Float64), exponent);
    return round(exact.in_place()).to(dtype);
  }
  const Value x = cast(base, dtype);
  if (!exponent.is_filled() || broadcast(x.shape(), exponent.shape()) != x.shape()) {
    const std::vector<Tensor> both = on_one_device({x, cast(exponent, dtype)});
    return pow(both[0], both[1]);
  }
  const double number = exponent.node().number.real();
  if (number == 2)
    return elementwise(
        x, [](const auto& v) { return square(v); }, Kind::Square);
  return elementwise(x, [=](const auto& v) { return pow(v, number); });
}

Value truncated_quotient(const Value& a, const Value& b) {
  return combine(a, b, [](const Operand& x, const Operand& y) {
    const Tensor down = floor_divide(x, y);
    return where((down < 0) & (remainder(x, y) != 0), down + 1, down);
  });
}

Value truncated_remainder(const Value& a, const Value& b) {
  return combine(a, b, [](const Operand& x, const Operand& y) {
    const Operand magnitude =
        !y.is_number()   ? Operand(abs(y.tensor()))
        : y.is_integer() ? Operand(std::max(y.integer(), -std::max(y.integer(), -INT64_MAX)))
                         : Operand(std::abs(y.real()));
    return sign(x.tensor()) * remainder(abs(x.tensor()), magnitude);
  });
}

Value choose(const Value& condition, const Value& a, const Value& b) {
  const DType dtype = result_type(a, b);
  const std::vector<Tensor> all =
      on_one_device({cast(condition, DType::Bool), cast(a, dtype), cast(b, dtype)});
  return where(all[0], all[1], all[2]).to(dtype);
}

Value clamp(const Value& x, const Value& min, const Value& max) {
  DType dtype = x.dtype();
  for (const Value& bound : {min, max}) {
    if (bound.defined()) dtype = promote_types(dtype, result_type(x, bound));
  }
  const auto limit = [&](const Value& bound) -> std::optional<Operand> {
    if (!bound.defined()) return {};
    const Value own = cast(bound, dtype);
    return own.is_filled() && own.dim() == 0 ? own.number() : Operand(own.tensor());
  };
  if (!min.defined() && !max.defined()) return x;
  return gnn::clamp(cast(x, dtype).tensor(), limit(min), limit(max));
}

}  // namespace gnn::importer
