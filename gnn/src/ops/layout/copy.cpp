#include "gnn/internal/ops/copy.h"

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/map.h"

namespace gnn {

using namespace detail;

namespace {

Tensor converted_copy(std::string_view op, const Tensor& x, DType dtype) {
  const Tensor copy = empty_like(x, dtype);
  map_into(copy, functor::Copy(), {x});
  return record(op, copy, {{x, [](const Tensor& grad) { return grad; }}});
}

void prepare_in_place(std::string_view op, const Tensor& target, const Tensor& source) {
  if (is_part(target)) return prepare_in_place(op, local_rows(target), source);
  GNN_CHECK(!grad_enabled() || !(target.requires_grad() || source.requires_grad()), op,
            "changes in place have no gradient; use a NoGradGuard, or detach()");
  for (int d = 0; d < target.dim(); ++d) {
    GNN_CHECK(target.strides()[d] != 0 || target.size(d) <= 1, op,
              "the elements of an expanded tensor share memory; clone() it first");
  }
  mark_modified(op, target);
}

}  // namespace

Tensor detail::contiguous(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype && x.is_contiguous()) return x.requires_grad() ? x.detach() : x;
  const NoGradGuard no_grad;
  return converted_copy("to", x, dtype);
}

DType autocast_type(DType dtype) {
  const bool is_cast = is_floating(dtype) && dtype != DType::Float64;
  return is_cast ? precision_settings().autocast.value_or(dtype) : dtype;
}

Tensor detail::autocast_input(const Tensor& x) {
  return x.defined() ? x.to(autocast_type(x.dtype())) : x;
}

DType detail::wide_result_type(const Tensor& x) {
  return precision_settings().autocast ? promote_types(x.dtype(), DType::Float32) : x.dtype();
}

Tensor Tensor::clone() const { return converted_copy("clone", *this, dtype()); }

Tensor Tensor::contiguous() const {
  const bool is_in_order = is_part(*this) ? local_rows(*this).is_contiguous() : is_contiguous();
  return is_in_order ? *this : clone();
}

Tensor Tensor::to(DType dtype) const {
  return dtype == this->dtype() ? *this : converted_copy("to", *this, dtype);
}

Tensor Tensor::to(Device device) const {
  const Device home = this->device();
  if (device == home) return *this;
  if (is_part(*this)) return by_rows(*this, [&](const Tensor& own) { return own.to(device); });
  return record("to", transfer(detail::contiguous(*this), device),
                {{*this, [home](const Tensor& grad) { return grad.to(home); }}});
}

void Tensor::copy_(const Tensor& source) {
  GNN_CHECK(broadcast_shapes(source.shape(), shape()) == shape(), "copy_",
            "{} does not broadcast to {}", describe(source), describe(*this));
  Tensor values = source.to(device());
  const Storage& from = storage_of(values);
  const bool may_overlap =
      &from == impl_->storage.get() || (from.exposed && impl_->storage->exposed);
  if (may_overlap) values = values.clone();
  prepare_in_place("copy_", *this, source);
  map_into(*this, functor::Copy(), {values});
}

void Tensor::fill_(double value) {
  const double bound = dtype() == DType::Int32 ? 0x1p31 : 0x1p63;
  GNN_CHECK(!is_integer(dtype()) || (value >= -bound && value < bound), "fill_",
            "{} does not fit in {}", value, to_string(dtype()));
  prepare_in_place("fill_", *this, {});
  map_into(*this, functor::Copy(),
           {is_integer(dtype()) ? Operand(static_cast<int64_t>(value)) : Operand(value)});
}

template <class T>
std::vector<T> Tensor::read_all() const {
  require_plain("to_vector", *this);
  const Tensor host = detail::contiguous(detach().to(Device::cpu()), dtype_of<T>());
  const auto* first = static_cast<const T*>(host.raw_data());
  return std::vector<T>(first, first + host.numel());
}

template <class T>
T Tensor::read_single() const {
  GNN_CHECK(numel() == 1, "item", "{} is not one number", describe(*this));
  return to_vector<T>()[0];
}

template std::vector<float> Tensor::read_all() const;
template std::vector<double> Tensor::read_all() const;
template std::vector<int64_t> Tensor::read_all() const;
template std::vector<int32_t> Tensor::read_all() const;
template std::vector<bool> Tensor::read_all() const;
template float Tensor::read_single() const;
template double Tensor::read_single() const;
template int64_t Tensor::read_single() const;
template int32_t Tensor::read_single() const;
template bool Tensor::read_single() const;

}  // namespace gnn
