#pragma once

// What ops see of a tensor.

#include <gnn/core/tensor.h>

#include <string_view>
#include <utility>

#include "gnn/internal/backend/profiling.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "gnn/internal/core/derived_cache.h"
#include "gnn/internal/core/storage.h"

namespace gnn::detail {

struct Node;

struct TensorImpl {
  std::shared_ptr<Storage> storage;
  DType dtype = DType::Float32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  int64_t numel = 0;
  /// Where its gradient goes; null if it needs none.
  std::shared_ptr<Node> node;
  DerivedCache derived;
  /// A state_dict's entry that holds only this rank's rows of a table.
  bool is_shard = false;

  /// Throws if the tensor is undefined.
  static TensorImpl& of(const Tensor& tensor);
  static Tensor make(std::shared_ptr<Storage> storage, DType dtype, Shape shape, Shape strides,
                     int64_t offset);
  /// No other handle or view can see these elements, but for the views that the caller knows of.
  static bool is_sole_owner(const Tensor& tensor, int other_views = 0);
};

inline Storage& storage_of(const Tensor& tensor) { return *TensorImpl::of(tensor).storage; }

void* operand_address(const Tensor& tensor);

/// The first element, for a kernel to read or write. Null for an undefined tensor. A profile counts
/// the tensor as an operand of the next kernel, which raw_data() does not.
template <class T = void>
T* address(const Tensor& tensor) {
  return tensor.defined() ? static_cast<T*>(operand_address(tensor)) : nullptr;
}

/// For a profile: a kernel reads `count` rows of `table` through an index.
inline Work rows_read(const Tensor& table, int64_t count) {
  if (active_profiler == nullptr) return {};
  return {.table = address(table),
          .table_bytes =
              static_cast<double>(count * row_width(table.shape()) * size_of(table.dtype()))};
}

/// For a profile: a kernel writes `out`, having read it if it is also the input `x`.
inline Work updating(const Tensor& out, const Tensor& x) {
  if (active_profiler == nullptr || address(x) != address(out)) return {};
  return {.table = address(out),
          .table_bytes = 2.0 * static_cast<double>(out.numel() * size_of(out.dtype()))};
}

/// A view with no gradient. `shift` is added to the offset.
Tensor restride(const Tensor& tensor, Shape shape, Shape strides, int64_t shift = 0);

/// Call before changing a tensor in place.
void mark_modified(std::string_view op, const Tensor& tensor);

/// Makes a tensor that nobody else holds read-only.
Tensor freeze(Tensor tensor);

/// Caches a form of `tensor` for as long as its elements stand. The form must not hold the handle.
template <class T, class Make>
std::shared_ptr<const T> derived_from(const Tensor& tensor, const std::string& key,
                                      const Make& make) {
  const TensorImpl& impl = TensorImpl::of(tensor);
  if (impl.storage->exposed) return std::shared_ptr<const T>(new T(make()));
  const uint64_t version = impl.storage->version;
  if (CaptureLog* log = capture_log()) log->indices.emplace(impl.storage, version);
  return impl.derived.get<T>(key, tensor.device(), make, version);
}

/// "float32 [2, 3] on cpu", for messages.
std::string describe(const Tensor& tensor);

void require_floating(std::string_view op, const Tensor& tensor);
void require_same_device(std::string_view op, const Tensor& a, const Tensor& b);

/// Copies a contiguous tensor to another device, with no gradient.
Tensor transfer(const Tensor& tensor, Device device);

}  // namespace gnn::detail
