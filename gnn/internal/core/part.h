#pragma once

// What ops see of a part. Its TensorImpl has the whole shape and no elements, so taking its address
// or a view of it throws. An op that can serve parts says so, by working on the local rows.
//
// Autograd sees only local tensors. The gradient of a plain tensor that has met a part is this
// rank's share of it, until the end of the backward pass sums the shares.

#include <gnn/core/part.h>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

/// Which of a tensor's rows this rank holds. Every rank makes each call that may talk to the
/// others, which are all but the first three.
class RowSet {
 public:
  int64_t total() const { return total_; }
  int64_t count() const { return count_; }
  /// The same on all ranks. It is equal for two sets that have the same keys in the same places.
  uint64_t fingerprint() const { return fingerprint_; }

  /// `keys` is int64 and on the host, with one for each local row. No two rows of the whole share a
  /// key, and the whole is in their order.
  explicit RowSet(const Tensor& keys);
  /// For keys that a user gave as places in the whole. Throws unless they are that.
  static std::shared_ptr<const RowSet> of_places(std::string_view op, std::string_view what,
                                                 const Tensor& ids);
  ~RowSet();
  RowSet(const RowSet&) = delete;
  RowSet& operator=(const RowSet&) = delete;

  /// int64 and read-only: the place of each local row in the whole.
  const Tensor& ids(Device device = {}) const;

  DerivedCache derived;

 private:
  int64_t count_, total_ = 0;
  uint64_t fingerprint_ = 0;
  /// The keys, until the first call of ids().
  mutable Tensor ids_;
  mutable bool are_places_ = false;
};

using RowSetPtr = std::shared_ptr<const RowSet>;

/// Whether this process holds any part.
bool parts_exist();

/// What stands behind a part that names the rows of another, as the ends of a graph's edges do.
class PartIndex {
 public:
  virtual ~PartIndex() = default;

  /// The local rows of x[index].
  virtual Tensor gather(const Tensor& x) const = 0;
  /// The local rows of the index itself, which few callers need.
  virtual Tensor values() const = 0;
};

/// The Storage of a part.
struct PartStorage final : Storage {
  /// The offset that tells a part's TensorImpl from all others.
  static constexpr int64_t kNoOffset = -1;

  explicit PartStorage(Device device) : Storage(nullptr, device, {}) {}
  static PartStorage& of(const Tensor& part) { return static_cast<PartStorage&>(storage_of(part)); }

  RowSetPtr rows;
  /// Undefined while an `index` has not been asked for its values.
  Tensor local;
  std::shared_ptr<const PartIndex> index;
};

Tensor make_part(RowSetPtr rows, Tensor local);
Tensor make_index_part(RowSetPtr rows, Device device, std::shared_ptr<const PartIndex> index);
/// For rows that a user gives, which it checks.
Tensor checked_part(std::string_view op, RowSetPtr rows, const Tensor& local);

/// Null for a plain tensor.
RowSetPtr rows_of(const Tensor& x);
/// Those of the first that is a part, or null.
RowSetPtr rows_of_any(std::span<const Tensor> tensors);

/// The local rows, which are the only handle to their elements if `part` was.
Tensor take_local_rows(Tensor&& part);

/// `op` of the local rows, as a part.
template <class Op>
Tensor by_rows(const Tensor& part, const Op& op) {
  return make_part(rows_of(part), op(local_rows(part)));
}

/// Uninitialised, in the shape of `x`, and a part if that is one.
Tensor empty_like(const Tensor& x, DType dtype);

/// Throws that `op` cannot do this to a part.
[[noreturn]] void refuse_part(std::string_view op, const Tensor& part);
inline void require_plain(std::string_view op, const Tensor& x) {
  if (is_part(x)) refuse_part(op, x);
}

/// The rows of `x` that `rows` has, in its order, with a gradient. `x` is a part or a whole tensor.
Tensor rows_in(std::string_view op, const Tensor& x, const RowSet& rows);
/// The same for an operand that is broadcast to `dims` dimensions. One that does not vary along the
/// rows is returned as it is.
Tensor broadcast_rows_in(std::string_view op, const Tensor& x, const RowSet& rows, int dims);
/// The rows of the first set, and then those of the second.
RowSetPtr joined_rows(const RowSetPtr& first, const RowSetPtr& second);

/// The sum of all ranks' plain tensors, with a gradient.
Tensor sum_of_ranks(const Tensor& x);
/// The rows of all ranks' plain tensors, with none.
Tensor rows_of_ranks(const Tensor& x);
/// This rank's share of a gradient that every rank holds in full.
Tensor own_share(const Tensor& grad);

}  // namespace gnn::detail
