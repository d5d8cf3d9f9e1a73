#include <gnn/ops/arithmetic.h>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/ops/elementwise/saved_operand.h"

namespace gnn {
namespace {

using namespace detail;

Tensor unchanged(const Tensor& grad) { return grad; }

void require_mask(std::string_view op, const Tensor& mask) {
  GNN_CHECK(mask.defined() && mask.dtype() == DType::Bool, op, "needs a bool tensor, got {}",
            describe(mask));
}

Tensor extremum(std::string_view op, const functor::Any& pick, const Operand& a, const Operand& b) {
  const auto share = [](const Operand& own, const Operand& other) {
    return [own = SavedOperand(own), other = SavedOperand(other)](const Tensor& grad,
                                                                  const Tensor& result) {
      // Compared in the result's type, to which a number has been rounded.
      const auto won = [&](const Operand& side) {
        const Tensor rounded = empty_like(result, result.dtype());
        map_into(rounded, functor::Copy(), {side});
        return rounded == result;
      };
      return where(won(own.get()), where(won(other.get()), grad * 0.5, grad), 0);
    };
  };
  return record(op, map(op, pick, {a, b}), {{a.tensor(), share(a, b)}, {b.tensor(), share(b, a)}});
}

// Sums and differences of two masks do not fit in a mask.
Operand as_count(const Operand& a, const Operand& b) {
  const auto is_mask = [](const Operand& x) {
    return !x.is_number() && x.tensor().dtype() == DType::Bool;
  };
  return is_mask(a) && is_mask(b) ? Operand(a.tensor().to(DType::Int64)) : a;
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) {
  return record("add", map("add", functor::Add(), {as_count(a, b), b}),
                {{a.tensor(), unchanged}, {b.tensor(), unchanged}});
}

Tensor operator-(const Operand& a, const Operand& b) {
  return record("subtract", map("subtract", functor::Subtract(), {as_count(a, b), b}),
                {{a.tensor(), unchanged}, {b.tensor(), [](const Tensor& grad) { return -grad; }}});
}

Tensor operator*(const Operand& a, const Operand& b) {
  const auto times = [](const Operand& other) {
    return [other = SavedOperand(other)](const Tensor& grad) { return grad * other.get(); };
  };
  return record("multiply", map("multiply", functor::Multiply(), {a, b}),
                {{a.tensor(), times(b)}, {b.tensor(), times(a)}});
}

Tensor operator/(const Operand& a, const Operand& b) {
  const SavedOperand divisor(b);
  return record("divide", map("divide", functor::Divide(), {a, b}),
                {{a.tensor(), [=](const Tensor& grad) { return grad / divisor.get(); }},
                 {b.tensor(), [=](const Tensor& grad, const Tensor& result) {
                    return -grad * (result / divisor.get());
                  }}});
}

Tensor operator-(const Tensor& x) { return x * -1; }

Tensor floor_divide(const Operand& a, const Operand& b) {
  return map("floor_divide", functor::FloorDivide(), {a, b});
}

Tensor remainder(const Operand& a, const Operand& b) {
  const auto of_divisor = [dividend = SavedOperand(a), divisor = SavedOperand(b)](
                              const Tensor& grad, const Tensor& result) {
    // Taken from the result, since a / b may round up to the next whole number.
    const Tensor quotient = (dividend.get() - upcast(result)) / divisor.get();
    return -grad * map("remainder", functor::Round(), {quotient});
  };
  return record("remainder", map("remainder", functor::Remainder(), {a, b}),
                {{a.tensor(), unchanged}, {b.tensor(), of_divisor}});
}

Tensor maximum(const Operand& a, const Operand& b) {
  return extremum("maximum", functor::Maximum(), a, b);
}

Tensor minimum(const Operand& a, const Operand& b) {
  return extremum("minimum", functor::Minimum(), a, b);
}

Tensor operator==(const Operand& a, const Operand& b) {
  return map("==", functor::Equal(), {a, b});
}
Tensor operator!=(const Operand& a, const Operand& b) {
  return map("!=", functor::NotEqual(), {a, b});
}
Tensor operator<(const Operand& a, const Operand& b) { return map("<", functor::Less(), {a, b}); }
Tensor operator>(const Operand& a, const Operand& b) { return map(">", functor::Less(), {b, a}); }
Tensor operator<=(const Operand& a, const Operand& b) {
  return map("<=", functor::LessEqual(), {a, b});
}
Tensor operator>=(const Operand& a, const Operand& b) {
  return map(">=", functor::LessEqual(), {b, a});
}

Tensor operator&(const Tensor& a, const Tensor& b) {
  require_mask("&", a);
  require_mask("&", b);
  return map("&", functor::Minimum(), {a, b});
}

Tensor operator|(const Tensor& a, const Tensor& b) {
  require_mask("|", a);
  require_mask("|", b);
  return map("|", functor::Maximum(), {a, b});
}

Tensor operator~(const Tensor& mask) {
  require_mask("~", mask);
  return mask == 0;
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  require_mask("where", condition);
  const Saved mask(condition);
  return record("where", map("where", functor::Where(), {condition, a, b}),
                {{a.tensor(), [=](const Tensor& grad) { return where(mask.get(), grad, 0); }},
                 {b.tensor(), [=](const Tensor& grad) { return where(mask.get(), 0, grad); }}});
}

}  // namespace gnn
