#include <dlpack/dlpack.h>
#include <gnn/core/runtime.h>
#include <gnn/io/dlpack.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/gpu_runtime.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/src/dlpack_versioned.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kOp = "from_dlpack";
/// kDLBool, which came with DLPack 0.8.
constexpr uint8_t kBoolCode = 6;

constexpr std::pair<DType, uint8_t> kCodes[] = {
    {DType::Float64, kDLFloat},   {DType::Float32, kDLFloat}, {DType::Float16, kDLFloat},
    {DType::BFloat16, kDLBfloat}, {DType::Int64, kDLInt},     {DType::Int32, kDLInt},
    {DType::Bool, kBoolCode}};

template <class Managed>
struct Export {
  Tensor tensor;
  Shape shape = tensor.shape(), strides = tensor.strides();
  Managed managed = {.dl_tensor = {.device = {kDLCPU, 0}}};
};

DType dtype_from(DLDataType type) {
  for (const auto& [dtype, code] : kCodes) {
    if (type.code == code && type.bits == 8 * size_of(dtype) && type.lanes == 1) return dtype;
  }
  fail(kOp,
       "type code {} with {} bits and {} lanes is none of float64, float32, float16, bfloat16, "
       "int64, int32 and bool; convert it first",
       type.code, type.bits, type.lanes);
}

Device device_from(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  GNN_CHECK(device.device_type == kDLCUDA, kOp, "device type {} is neither the CPU nor CUDA",
            static_cast<int>(device.device_type));
  return Device::cuda(device.device_id);
}

void make_ready(const Tensor& tensor, std::optional<void*> consumer_stream) {
  storage_of(tensor).lend(consumer_stream);
  if (!consumer_stream) return synchronize(tensor.device());
  if (!tensor.device().is_cuda() || consumer_stream == current_stream()) return;
  require_eager("handing a tensor to another stream");
  const DeviceScope scope(tensor.device());
  gpu_runtime().order_streams(current_stream(), *consumer_stream);
}

template <class Managed>
Managed* export_as(const Tensor& tensor, std::optional<void*> consumer_stream) {
  std::unique_ptr<Export<Managed>> held(
      new Export<Managed>{storage_of(tensor).frozen ? tensor.detach().clone() : tensor.detach()});
  storage_of(held->tensor).exposed = true;
  const Device device = tensor.device();
  const DType dtype = tensor.dtype();
  held->managed.dl_tensor = {
      .data = address(held->tensor),
      .device = {device.is_cuda() ? kDLCUDA : kDLCPU, std::max(device.index(), 0)},
      .ndim = tensor.dim(),
      .dtype = {std::ranges::find(kCodes, dtype, &std::pair<DType, uint8_t>::first)->second,
                static_cast<uint8_t>(8 * size_of(dtype)), 1},
      .shape = held->shape.data(),
      .strides = held->strides.data()};
  held->managed.manager_ctx = held.get();
  held->managed.deleter = [](Managed* self) {
    delete static_cast<Export<Managed>*>(self->manager_ctx);
  };
  make_ready(held->tensor, consumer_stream);
  return &held.release()->managed;
}

template <class Managed>
Tensor import_from(Managed* managed, bool is_read_only) {
  const DLTensor& given = managed->dl_tensor;
  GNN_CHECK(given.ndim >= 0 && given.ndim <= kMaxDims, kOp, "{} dimensions are outside [0, {}]",
            given.ndim, kMaxDims);
  const Shape shape(given.shape, given.shape + given.ndim);
  const Shape strides = given.strides != nullptr ? Shape(given.strides, given.strides + given.ndim)
                                                 : contiguous_strides(shape);
  GNN_CHECK(std::ranges::all_of(strides, [](int64_t stride) { return stride >= 0; }), kOp,
            "the strides {} run backwards; pass a contiguous copy", to_string(strides));
  // Filled last, once nothing can throw.
  const auto owner =
      std::make_shared<std::unique_ptr<Managed, void (*)(Managed*)>>(nullptr, managed->deleter);
  char* first =
      given.data != nullptr ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
  Tensor view =
      restride(from_blob(first, shape, dtype_from(given.dtype), device_from(given.device), owner),
               shape, strides);
  if (is_read_only) {
    view = view.clone();
    // The deleter runs on return, and the producer may then reuse what the copy reads.
    synchronize(view.device());
  }
  if (managed->deleter != nullptr) owner->reset(managed);
  return view;
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor, std::optional<void*> consumer_stream) {
  return export_as<DLManagedTensor>(tensor, consumer_stream);
}

DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                              std::optional<void*> consumer_stream) {
  auto* managed = export_as<VersionedDlpack>(tensor, consumer_stream);
  if (storage_of(tensor).frozen) managed->flags = VersionedDlpack::kIsCopied;
  return reinterpret_cast<DLManagedTensorVersioned*>(managed);
}

Tensor from_dlpack(DLManagedTensor* managed) {
  GNN_CHECK(managed != nullptr, kOp, "the pointer is null");
  return import_from(managed, false);
}

Tensor from_dlpack(DLManagedTensorVersioned* managed) {
  GNN_CHECK(managed != nullptr, kOp, "the pointer is null");
  auto* given = reinterpret_cast<VersionedDlpack*>(managed);
  GNN_CHECK(given->major == 1, kOp, "DLPack {}.{} is unknown; ask the producer for version 1",
            given->major, given->minor);
  return import_from(given, (given->flags & VersionedDlpack::kReadOnly) != 0);
}

}  // namespace gnn
