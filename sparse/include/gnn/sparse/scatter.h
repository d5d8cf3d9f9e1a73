#pragma once

// Reductions over the groups that an index forms. They are computed in fp32, or int64 for integers,
// and rounded once, with the same bits on every run and thread count.

#include <gnn/core/tensor.h>
#include <gnn/sparse/reduce.h>

#include <optional>

namespace gnn {

/// Puts the elements of a tensor into groups along one dimension.
class GroupIndex {
 public:
  /// Integers in any order: a vector with a group for each position along the dimension, or a group
  /// for each element, in a tensor that broadcasts to the source's shape. As in torch_scatter, its
  /// dimensions line up with the source's leading ones. An index that is sorted skips the sort.
  GroupIndex(Tensor index) : index_(std::move(index)) {}

  /// CSR: group g is the positions from ptr[g] to ptr[g + 1]. It starts at 0 and never decreases.
  /// With more dimensions, each of its rows is such a ptr, and all end with the same number.
  static GroupIndex from_ptr(const Tensor& ptr);

  const Tensor& index() const { return index_; }
  /// The number of groups, if it came from a `ptr`.
  std::optional<int64_t> size() const { return size_; }

 private:
  Tensor index_;
  std::optional<int64_t> size_;
};

struct GroupOptions {
  int dim = 0;
  /// The number of groups; by default the largest index plus one.
  std::optional<int64_t> dim_size = {};
};

struct ScatterOptions {
  int dim = 0;
  std::optional<int64_t> dim_size = {};
  Reduce reduce = Reduce::Sum;
};

/// out[g] = the reduction of all src[i] with index[i] == g. The mean of integers is rounded down.
Tensor scatter(const Tensor& src, const GroupIndex& index, const ScatterOptions& options = {});

struct ScatterExtremum {
  Tensor values;
  /// The argmax or argmin along `dim`, as int64; for an empty group, the size of that dimension.
  Tensor arg;
};

ScatterExtremum scatter_max(const Tensor& src, const GroupIndex& index,
                            const GroupOptions& options = {});
ScatterExtremum scatter_min(const Tensor& src, const GroupIndex& index,
                            const GroupOptions& options = {});

// The rest take floating tensors, and give fp32 under autocast.

struct ScatterVarianceOptions {
  int dim = 0;
  std::optional<int64_t> dim_size = {};
  /// Divides by one less than the group's size.
  bool unbiased = true;
};

/// Both are 0 in a group of fewer than two. Where the standard deviation is 0, so is its gradient.
Tensor scatter_var(const Tensor& src, const GroupIndex& index,
                   const ScatterVarianceOptions& options = {});
Tensor scatter_std(const Tensor& src, const GroupIndex& index,
                   const ScatterVarianceOptions& options = {});

/// 0 in an empty group.
Tensor scatter_logsumexp(const Tensor& src, const GroupIndex& index,
                         const GroupOptions& options = {});

/// The result has the shape of `src`. In a group that is all -infinity, the softmax is 0.
Tensor scatter_softmax(const Tensor& src, const GroupIndex& index,
                       const GroupOptions& options = {});
Tensor scatter_log_softmax(const Tensor& src, const GroupIndex& index,
                           const GroupOptions& options = {});

}  // namespace gnn
