// ReLU, and the ops around it that can reuse a temporary's memory.

#include "gnn/internal/ops/in_place.h"

#include <gnn/ops/arithmetic.h>

#include "gnn/internal/autograd/node.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/drop_rows.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/map.h"
#include "gnn/internal/ops/random.h"

namespace gnn {

using namespace detail;

namespace {

/// Epilogues compute in fp32.
bool is_plain(const Tensor& x) {
  return x.defined() && accumulator_of(x.dtype()) == DType::Float32 && x.is_contiguous() &&
         !storage_of(x).frozen && !storage_of(x).is_used_on_other_streams();
}

/// Whether `x` is what a ReLU gave, and only that ReLU's gradient still needs it.
bool is_unshared_relu(const Tensor& x) {
  if (!is_plain(x) || !grad_enabled()) return false;
  const std::shared_ptr<Node>& node = TensorImpl::of(x).node;
  return node && node->is_relu && node.use_count() == 1 && node->result &&
         TensorImpl::is_sole_owner(x, /*other_views=*/1);
}

/// Whether a result of `x`'s shape and type can take its memory.
bool can_overwrite(const Tensor& x) { return is_plain(x) && TensorImpl::is_sole_owner(x); }

/// `value` times `scale` where `gate` is positive, and 0 elsewhere: the gradient of a ReLU. Outside
/// a second derivative, it overwrites a `value` that only the caller holds.
Tensor pass_if_positive(const Tensor& value, const Tensor& gate, double scale) {
  if (!grad_enabled() && can_overwrite(value) && value.dtype() == gate.dtype() &&
      gate.is_contiguous()) {
    append_step(value, {.gate = gate, .gate_scale = static_cast<float>(scale)});
    return value;
  }
  return record("relu", map("relu", functor::PassIfPositive(), {value, gate, scale}),
                {{value, [scale, gate = Saved(gate.detach())](const Tensor& grad) {
                    return pass_if_positive(grad, gate.get(), scale);
                  }}});
}

Tensor record_relu(const Tensor& out, const Tensor& x) {
  Tensor result = record("relu", out, {{x, [](const Tensor& grad, const Tensor& gate) {
                                          return pass_if_positive(grad, gate, 1);
                                        }}});
  if (result.requires_grad()) TensorImpl::of(result).node->is_relu = true;
  return result;
}

/// `ids` is defined for the local rows of a part.
void apply_mask(const Tensor& x, const DropMask& mask, const Tensor& ids) {
  ids.defined() ? drop_rows_into(x, x, mask, ids) : append_step(x, {.mask = mask});
}

// After a ReLU, the result is positive exactly where both ops let an element through. So the ReLU's
// node serves for the two, and the mask is not drawn again.
Tensor drop_temporary(Tensor&& x, const DropMask& mask, const Tensor& ids) {
  if (can_overwrite(x)) {
    const Tensor own = std::move(x);
    apply_mask(own, mask, ids);
    return record("dropout", own, {{own, [mask, ids](const Tensor& grad) {
                                      return ids.defined() ? drop_rows(grad, mask, ids)
                                                           : drop_in_place(grad, mask);
                                    }}});
  }
  if (!is_unshared_relu(x)) return ids.defined() ? drop_rows(x, mask, ids) : drop(x, mask);
  apply_mask(x, mask, ids);
  Node& node = *TensorImpl::of(x).node;
  node.op = "relu and dropout";
  node.is_relu = false;
  node.inputs[0].compute = [scale = mask.scale](const Tensor& grad, const Tensor& gate) {
    return pass_if_positive(grad, gate, scale);
  };
  return std::move(x);
}

}  // namespace

Tensor add_into(Tensor a, Tensor b) {
  if (is_part(a) && broadcast_shapes(a.shape(), b.shape()) == a.shape()) {
    const RowSetPtr rows = rows_of(a);
    b = broadcast_rows_in("add", b, *rows, a.dim());
    a = take_local_rows(std::move(a));
    return make_part(rows, add_into(std::move(a), std::move(b)));
  }
  if (is_part(b)) return a + b;
  if (a.dtype() != b.dtype() || a.device() != b.device()) return a + b;
  if (a.shape() == b.shape() && can_overwrite(b) && (awaits_epilogue(b) || !can_overwrite(a))) {
    std::swap(a, b);
  }
  if (!can_overwrite(a) || broadcast_shapes(a.shape(), b.shape()) != a.shape()) return a + b;
  if (b.is_contiguous() && b.shape() == a.shape()) {
    append_step(a, {.addend = b.detach()});
  } else if (b.is_contiguous() && b.shape() == Shape{a.size(-1)}) {
    append_step(a, {.bias = b.detach()});
  } else {
    map_into(a, functor::Add(), {a, b});
  }
  const auto unchanged = [](const Tensor& grad) { return grad; };
  return record("add", a, {{b, unchanged}, {a, unchanged}});
}

Tensor detail::drop_in_place(const Tensor& x, const DropMask& mask) {
  // A second derivative may still need the gradient that comes in.
  if (!can_overwrite(x) || grad_enabled()) return drop(x, mask);
  append_step(x, {.mask = mask});
  return x;
}

Tensor relu(const Tensor& x) {
  if (is_part(x)) return by_rows(x, [](const Tensor& own) { return relu(own); });
  return record_relu(map("relu", functor::Relu(), {x}), x);
}

Tensor relu(Tensor&& x) {
  if (const RowSetPtr rows = rows_of(x))
    return make_part(rows, relu(take_local_rows(std::move(x))));
  if (!can_overwrite(x)) return relu(x);
  const Tensor own = std::move(x);
  append_step(own, {.relu = true});
  return record_relu(own, own);
}

Tensor dropout(Tensor&& x, double p, bool training) {
  const bool drops = training && p > 0 && p <= 1 && x.defined() && x.is_floating();
  if (!drops) return dropout(x, p, training);
  const RowSetPtr rows = rows_of(x);
  if (!rows) return drop_temporary(std::move(x), next_drop_mask(p), {});
  const Tensor& ids = rows->ids(x.device());
  return make_part(rows, drop_temporary(take_local_rows(std::move(x)), next_drop_mask(p), ids));
}

}  // namespace gnn
