#include <dlpack/dlpack.h>
#include <gnn/io/dlpack.h>

#include "gnn/src/core/tensor_impl.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kOp = "from_dlpack";
/// kDLBool, which came with DLPack 0.8.
constexpr uint8_t kBoolCode = 6;

constexpr std::pair<DType, uint8_t> kCodes[] = {
    {DType::Float32, kDLFloat}, {DType::Float16, kDLFloat}, {DType::BFloat16, kDLBfloat},
    {DType::Int64, kDLInt},     {DType::Int32, kDLInt},     {DType::Bool, kBoolCode}};

struct Export {
  Tensor tensor;
  Shape shape = tensor.shape(), strides = tensor.strides();
  DLManagedTensor managed = {.dl_tensor = {.device = {kDLCPU, 0}}};
};

DType dtype_from(DLDataType type) {
  for (const auto& [dtype, code] : kCodes) {
    if (type.code == code && type.bits == 8 * size_of(dtype) && type.lanes == 1) return dtype;
  }
  fail(kOp,
       "type code {} with {} bits and {} lanes is none of float32, float16, bfloat16, int64, int32 "
       "and bool; convert it first",
       type.code, type.bits, type.lanes);
}

Device device_from(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  GNN_CHECK(device.device_type == kDLCUDA, kOp, "device type {} is neither the CPU nor CUDA",
            static_cast<int>(device.device_type));
  return Device::cuda(device.device_id);
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& tensor) {
  auto* held = new Export{storage_of(tensor).frozen ? tensor.detach().clone() : tensor.detach()};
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
  held->managed.manager_ctx = held;
  held->managed.deleter = [](DLManagedTensor* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return &held->managed;
}

Tensor from_dlpack(DLManagedTensor* managed) {
  GNN_CHECK(managed != nullptr, kOp, "the pointer is null");
  const DLTensor& given = managed->dl_tensor;
  GNN_CHECK(given.ndim >= 0 && given.ndim <= kMaxDims, kOp, "{} dimensions are outside [0, {}]",
            given.ndim, kMaxDims);
  const Shape shape(given.shape, given.shape + given.ndim);
  const Shape strides = given.strides != nullptr ? Shape(given.strides, given.strides + given.ndim)
                                                 : contiguous_strides(shape);
  GNN_CHECK(std::ranges::all_of(strides, [](int64_t stride) { return stride >= 0; }), kOp,
            "the strides {} run backwards; pass a contiguous copy", to_string(strides));
  // Filled last, once nothing can throw.
  const auto owner = std::make_shared<std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)>>(
      nullptr, managed->deleter);
  char* first =
      given.data != nullptr ? static_cast<char*>(given.data) + given.byte_offset : nullptr;
  Tensor view =
      restride(from_blob(first, shape, dtype_from(given.dtype), device_from(given.device), owner),
               shape, strides);
  if (managed->deleter != nullptr) owner->reset(managed);
  return view;
}

}  // namespace gnn
