#include "gnn/internal/ops/map.h"

#include <gnn/core/guards.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/src/ops/elementwise/map_kernel.h"

namespace gnn::detail {
namespace {

static_assert(kMapDims == kMaxDims);

using Operands = std::initializer_list<Operand>;

bool is_real(const Operand& operand) {
  return operand.is_number() ? !operand.is_integer() : operand.tensor().is_floating();
}

std::string describe(const Operand& operand) {
  if (!operand.is_number()) return detail::describe(operand.tensor());
  return operand.is_integer() ? fmt::format("the integer {}", operand.integer())
                              : fmt::format("the real number {}", operand.real());
}

// Numbers and tensors of no dimension take on the others' floating type. Masks mix with anything,
// and integer tensors with nothing that floats: an index never becomes a half by accident.
DType common_type(std::string_view op, Operands inputs) {
  const Operand* real = nullptr;
  const Operand* integer = nullptr;
  std::optional<DType> floating[2];
  DType whole = DType::Bool;
  bool has_integer_number = false;
  for (const Operand& input : inputs) {
    if (is_real(input)) real = &input;
    has_integer_number |= input.is_integer();
    if (input.is_number()) continue;
    const DType dtype = input.tensor().dtype();
    if (is_floating(dtype)) {
      std::optional<DType>& widest = floating[input.tensor().dim() == 0 ? 1 : 0];
      widest = promote_types(widest.value_or(dtype), dtype);
    } else if (is_integer(dtype)) {
      integer = &input;
      if (whole != DType::Int64) whole = dtype;
    }
  }
  if (real == nullptr) return whole == DType::Bool && has_integer_number ? DType::Int64 : whole;
  GNN_CHECK(integer == nullptr, op,
            "cannot mix {} with {}; if the integers are not indices, cast them with "
            "to(DType::Float32)",
            describe(*integer), describe(*real));
  return floating[0].value_or(floating[1].value_or(DType::Float32));
}

DType compute_type(const Tensor& out, const functor::Any& functor, Operands inputs) {
  const bool serves_integers = std::visit([]<class F>(F) { return kServesIntegers<F>; }, functor);
  if (serves_integers && std::ranges::none_of(inputs, is_real)) return DType::Int64;
  DType widest = promote_types(out.dtype(), DType::Float32);
  for (const Operand& input : inputs) {
    if (!input.is_number()) widest = promote_types(widest, input.tensor().dtype());
  }
  return widest;
}

MapArray array_of(const Operand& operand, int dims) {
  if (operand.is_number()) {
    return {.real = operand.real(), .integer = operand.integer()};
  }
  const TensorImpl& impl = TensorImpl::of(operand.tensor());
  MapArray array{.data = address(operand.tensor()), .dtype = impl.dtype};
  const int own_dims = static_cast<int>(impl.shape.size());
  for (int d = 0; d < std::min(dims, own_dims); ++d) {
    const int own = own_dims - 1 - d;
    array.stride[d] = impl.shape[own] == 1 ? 0 : impl.strides[own];
  }
  return array;
}

MapLayout layout_of(const Tensor& out, Operands inputs) {
  MapLayout layout{.count = out.numel(), .in = {}, .out = array_of(out, out.dim())};
  MapArray* arrays[4] = {&layout.out};
  int array_count = 1;
  for (const Operand& input : inputs) {
    layout.in[array_count - 1] = array_of(input, out.dim());
    arrays[array_count] = &layout.in[array_count - 1];
    ++array_count;
  }
  const std::span used(arrays, array_count);
  for (int d = 0; d < out.dim(); ++d) {
    const int64_t size = out.shape()[out.dim() - 1 - d];
    if (size == 1) continue;
    const int last = layout.dims - 1;
    const bool merges = last >= 0 && std::ranges::all_of(used, [&](const MapArray* array) {
                          return array->stride[d] == array->stride[last] * layout.size[last];
                        });
    if (merges) {
      layout.size[last] *= size;
    } else {
      for (MapArray* array : used) array->stride[layout.dims] = array->stride[d];
      layout.size[layout.dims++] = size;
    }
  }
  for (MapArray* array : used) {
    array->contiguous = array->data != nullptr;
    for (int64_t d = 0, expected = 1; d < layout.dims; expected *= layout.size[d++]) {
      array->contiguous &= array->stride[d] == expected;
    }
  }
  if (layout.dims == 0) layout.size[layout.dims++] = 1;
  return layout;
}

void map_into_part(std::string_view op, const Tensor& out, const functor::Any& functor,
                   Operands inputs) {
  const NoGradGuard no_grad;
  std::vector<Operand> own(inputs);
  for (Operand& input : own) {
    if (!input.is_number()) input = broadcast_rows_in(op, input.tensor(), *rows_of(out), out.dim());
  }
  if (own.size() == 1) return map_into(local_rows(out), functor, {own[0]});
  if (own.size() == 2) return map_into(local_rows(out), functor, {own[0], own[1]});
  map_into(local_rows(out), functor, {own[0], own[1], own[2]});
}

}  // namespace

void map_into(const Tensor& out, const functor::Any& functor, Operands inputs) {
  if (is_part(out)) return map_into_part("copy_", out, functor, inputs);
  if (out.numel() == 0) return;
  Work work = updating(out, inputs.begin()->tensor());
  if (active_profiler != nullptr) {
    work.named_after = std::visit([](auto f) { return &typeid(f); }, functor);
  }
  run(out.device(),
      MapKernel{.functor = functor,
                .compute_type = compute_type(out, functor, inputs),
                .layout = layout_of(out, inputs)},
      work);
}

void count_into(const Tensor& out, int64_t first) {
  if (out.numel() == 0) return;
  MapKernel kernel{
      .functor = functor::Copy(), .compute_type = DType::Int64, .layout = layout_of(out, {first})};
  kernel.layout.in[0].contiguous = true;
  run(out.device(), kernel);
}

Tensor map(std::string_view op, const functor::Any& functor, Operands inputs) {
  const Tensor* first = nullptr;
  Shape shape;
  for (const Operand* input = inputs.begin(); input != inputs.end(); ++input) {
    if (input->is_number()) continue;
    const Tensor& tensor = input->tensor();
    GNN_CHECK(tensor.defined(), op, "an operand is an undefined tensor");
    if (first == nullptr) first = &tensor;
    require_same_device(op, *first, tensor);
    for (const Operand* other = inputs.begin(); other != input; ++other) {
      GNN_CHECK(other->is_number() || broadcast_shapes(other->tensor().shape(), tensor.shape()), op,
                "the shapes of {} and {} do not broadcast", describe(*other), describe(*input));
    }
    shape = broadcast_shapes(shape, tensor.shape()).value_or(shape);
  }
  GNN_CHECK(first != nullptr, op, "at least one operand must be a tensor");
  DType dtype = common_type(op, inputs);
  std::visit(
      [&]<class F>(F) {
        if (!kServesIntegers<F> && !is_floating(dtype)) require_floating(op, *first);
        if (kIsPredicate<F>) dtype = DType::Bool;
      },
      functor);
  for (const Operand& input : inputs) {
    const RowSetPtr rows = rows_of(input.tensor());
    if (!rows) continue;
    if (shape[0] != rows->total()) refuse_part(op, input.tensor());
    Tensor part = make_part(rows, empty(with_rows(shape, rows->count()), dtype, first->device()));
    map_into_part(op, part, functor, inputs);
    return part;
  }
  Tensor out = empty(std::move(shape), dtype, first->device());
  map_into(out, functor, inputs);
  return out;
}

}  // namespace gnn::detail
