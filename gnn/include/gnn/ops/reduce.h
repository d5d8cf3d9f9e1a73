#pragma once

// Reductions accumulate in accumulator_of() their type, in an order that no thread count changes.

#include <gnn/core/tensor.h>

namespace gnn {

/// The dimensions to reduce: `1`, `{0, 2}`, or by default all.
class Dims {
 public:
  Dims() = default;
  Dims(int dim) : list_{dim} {}
  Dims(std::initializer_list<int> dims) : list_(dims) {}
  Dims(std::vector<int> dims) : list_(std::move(dims)) {}
  const std::vector<int>& list() const { return list_; }

 private:
  std::vector<int> list_;
};

/// Integers and bools sum to int64. Under autocast, sum and mean give fp32.
Tensor sum(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor mean(const Tensor& x, const Dims& dims = {}, bool keepdim = false);

/// NaN wins. Elements that tie share the gradient evenly.
Tensor amax(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor amin(const Tensor& x, const Dims& dims = {}, bool keepdim = false);

/// The first position of the largest or smallest element along `dim`.
Tensor argmax(const Tensor& x, int dim, bool keepdim = false);
Tensor argmin(const Tensor& x, int dim, bool keepdim = false);

/// Its types are those of sum(). No derivative divides, so zeros among the factors do no harm.
Tensor prod(const Tensor& x, const Dims& dims = {}, bool keepdim = false);

struct VarianceOptions {
  /// The sum of squares is divided by the count less this: 1 for a sample, 0 for a population.
  double correction = 1;
  bool keepdim = false;
};

/// Under autocast these three give fp32. Where stddev is 0, so is its gradient.
Tensor var(const Tensor& x, const Dims& dims = {}, const VarianceOptions& options = {});
Tensor stddev(const Tensor& x, const Dims& dims = {}, const VarianceOptions& options = {});
Tensor logsumexp(const Tensor& x, const Dims& dims = {}, bool keepdim = false);

/// Whether any element, or every one, is not zero.
Tensor any(const Tensor& x, const Dims& dims = {}, bool keepdim = false);
Tensor all(const Tensor& x, const Dims& dims = {}, bool keepdim = false);

}  // namespace gnn
