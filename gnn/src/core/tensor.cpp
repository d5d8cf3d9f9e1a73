#include <cstring>
#include <functional>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/src/core/deferred.h"
#include "gnn/src/core/profiler.h"

namespace gnn {
namespace detail {

TensorImpl& TensorImpl::of(const Tensor& tensor) {
  GNN_CHECK(tensor.defined(), "Tensor", "an undefined tensor was used; check defined() first");
  return *tensor.impl_;
}

Tensor TensorImpl::make(std::shared_ptr<Storage> storage, DType dtype, Shape shape, Shape strides,
                        int64_t offset) {
  GNN_CHECK(shape.size() <= kMaxDims, "Tensor", "shape {} has more than {} dimensions",
            to_string(shape), kMaxDims);
  Tensor tensor;
  tensor.impl_ = std::make_shared<TensorImpl>();
  TensorImpl& impl = *tensor.impl_;
  impl.storage = std::move(storage);
  impl.dtype = dtype;
  impl.numel = element_count(shape);
  impl.shape = std::move(shape);
  impl.strides = std::move(strides);
  impl.offset = impl.numel > 0 ? offset : 0;
  return tensor;
}

bool TensorImpl::is_sole_owner(const Tensor& tensor, int other_views) {
  const std::shared_ptr<Storage>& storage = tensor.impl_->storage;
  const auto views = storage.use_count();
  const int by_producer = storage->producer && !storage->producer->has_run() ? 1 : 0;
  return tensor.impl_.use_count() == 1 && views == 1 + other_views + by_producer &&
         !storage->exposed;
}

Tensor restride(const Tensor& tensor, Shape shape, Shape strides, int64_t shift) {
  const TensorImpl& impl = TensorImpl::of(tensor);
  if (impl.offset == PartStorage::kNoOffset) refuse_part("view", tensor);
  return TensorImpl::make(impl.storage, impl.dtype, std::move(shape), std::move(strides),
                          impl.offset + shift);
}

void mark_modified(std::string_view op, const Tensor& tensor) {
  Storage& storage = storage_of(tensor);
  GNN_CHECK(!storage.frozen, op,
            "this tensor belongs to a graph and is read-only; clone() it first");
  DeferredKernel::run_readers_of(storage);
  ++storage.version;
  if (CaptureLog* log = capture_log()) log->written.push_back(storage.weak_from_this());
}

Tensor freeze(Tensor tensor) {
  storage_of(tensor).frozen = true;
  if (is_part(tensor) && PartStorage::of(tensor).local.defined())
    freeze(PartStorage::of(tensor).local);
  return tensor;
}

std::string describe(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return fmt::format("{} {} on {}{}", to_string(tensor.dtype()), to_string(tensor.shape()),
                     to_string(tensor.device()), is_part(tensor) ? " in parts" : "");
}

void require_floating(std::string_view op, const Tensor& tensor) {
  GNN_CHECK(tensor.defined() && tensor.is_floating(), op,
            "needs a floating tensor, got {}; cast it with to(DType::Float32)", describe(tensor));
}

void require_same_device(std::string_view op, const Tensor& a, const Tensor& b) {
  GNN_CHECK(a.device() == b.device(), op,
            "{} and {} are on different devices; move one with to(device)", describe(a),
            describe(b));
}

void* operand_address(const Tensor& tensor) {
  void* first = const_cast<void*>(tensor.raw_data());
  if (active_profiler != nullptr) active_profiler->note_operand(tensor, first);
  return first;
}

Tensor transfer(const Tensor& tensor, Device device) {
  require_eager("copying between the host and the GPU");
  Tensor copy = empty(tensor.shape(), tensor.dtype(), device);
  if (copy.numel() == 0) return copy;
  const void* from = tensor.raw_data();
  if (!tensor.device().is_cuda()) {
    storage_of(copy).upload(from);
    return copy;
  }
  void* to = const_cast<void*>(copy.raw_data());
  const size_t bytes = copy.numel() * size_of(copy.dtype());
  // Between two GPUs, the new block may still be in use by work queued on its own.
  synchronize(device);
  const DeviceScope scope(tensor.device());
  device.is_cuda() ? gpu_runtime().copy(to, from, bytes, current_stream())
                   : gpu_runtime().download(to, from, bytes, current_stream());
  return copy;
}

}  // namespace detail

using namespace detail;

const Shape& Tensor::shape() const { return TensorImpl::of(*this).shape; }
const Shape& Tensor::strides() const { return TensorImpl::of(*this).strides; }
int64_t Tensor::size(int dim) const { return shape()[wrap_dim("size", dim, this->dim())]; }
int64_t Tensor::numel() const { return TensorImpl::of(*this).numel; }
DType Tensor::dtype() const { return TensorImpl::of(*this).dtype; }
Device Tensor::device() const { return storage_of(*this).device(); }

bool Tensor::requires_grad() const {
  if (!defined()) return false;
  return impl_->offset == PartStorage::kNoOffset ? PartStorage::of(*this).local.requires_grad()
                                                 : impl_->node != nullptr;
}

Tensor Tensor::detach() const {
  if (!is_part(*this)) return restride(*this, shape(), strides());
  return is_floating() ? by_rows(*this, std::mem_fn(&Tensor::detach)) : *this;
}

bool Tensor::is_contiguous() const {
  if (numel() == 0) return true;
  int64_t expected = 1;
  for (int d = dim() - 1; d >= 0; --d) {
    if (impl_->shape[d] != 1 && impl_->strides[d] != expected) return false;
    expected *= impl_->shape[d];
  }
  return true;
}

const void* Tensor::raw_data() const {
  const TensorImpl& impl = TensorImpl::of(*this);
  if (impl.offset == PartStorage::kNoOffset) refuse_part("Tensor", *this);
  char* memory = static_cast<char*>(impl.storage->use());
  // A tensor with no rows has no memory, and a view of its columns still has an offset.
  return memory == nullptr ? nullptr : memory + impl.offset * size_of(impl.dtype);
}

void Tensor::require_dtype(DType wanted) const {
  GNN_CHECK(dtype() == wanted, "data", "{} cannot be read as {}; convert it with to(dtype)",
            describe(*this), to_string(wanted));
}

void* Tensor::expose() {
  mark_modified("mutable_data", *this);
  impl_->storage->exposed = true;
  return const_cast<void*>(raw_data());
}

Tensor empty(Shape shape, DType dtype, Device device) {
  constexpr int64_t kMaxElements = int64_t{1} << 56;
  const int64_t count = element_count(shape);
  GNN_CHECK(count <= kMaxElements, "empty", "shape {} has more than 2^56 elements",
            to_string(shape));
  Shape strides = contiguous_strides(shape);
  return TensorImpl::make(std::make_shared<Storage>(count * size_of(dtype), device), dtype,
                          std::move(shape), std::move(strides), 0);
}

Tensor from_blob(void* data, Shape shape, DType dtype, Device device, std::shared_ptr<void> owner) {
  GNN_CHECK(data != nullptr || element_count(shape) == 0, "from_blob", "the pointer is null");
  GNN_CHECK(reinterpret_cast<uintptr_t>(data) % size_of(dtype) == 0, "from_blob",
            "the pointer is not aligned to the {} bytes of {}", size_of(dtype), to_string(dtype));
  Shape strides = contiguous_strides(shape);
  return TensorImpl::make(std::make_shared<Storage>(data, device, std::move(owner)), dtype,
                          std::move(shape), std::move(strides), 0);
}

template <class T>
Tensor detail::copy_of_values(const std::vector<T>& values, Shape shape) {
  GNN_CHECK(element_count(shape) == std::ssize(values), "tensor", "{} values do not fill shape {}",
            values.size(), to_string(shape));
  Tensor result = empty(std::move(shape), dtype_of<T>());
  std::copy(values.begin(), values.end(), address<T>(result));
  return result;
}

template Tensor detail::copy_of_values(const std::vector<float>&, Shape);
template Tensor detail::copy_of_values(const std::vector<double>&, Shape);
template Tensor detail::copy_of_values(const std::vector<int64_t>&, Shape);
template Tensor detail::copy_of_values(const std::vector<int32_t>&, Shape);
template Tensor detail::copy_of_values(const std::vector<bool>&, Shape);

}  // namespace gnn
