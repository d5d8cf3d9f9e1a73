#pragma once

// BatchNorm and LayerNorm as ops. `x` is [rows, width], and `weight` and `bias` are both [width] or
// both undefined.

#include <gnn/core/operand.h>
#include <gnn/layers/batch_norm.h>

#include <array>

namespace gnn::detail {

struct Affine {
  Tensor weight, bias;
  double eps;
};

/// Each column's mean and variance over `count` rows, with no gradient.
struct BatchMoments {
  Tensor mean, variance;
  int64_t count;
  bool across_ranks;
};

/// `across_ranks`, they are those of the rows of all ranks that make this call.
BatchMoments batch_moments(const Tensor& x, bool across_ranks);

/// By the moments of the batch that `x` belongs to, which are also blended into `running`, if
/// given.
Tensor standardize_batch(const Tensor& x, const BatchMoments& moments, const Affine& affine,
                         const BatchNorm::State* running, std::optional<double> momentum);
/// By a mean and a variance that do not depend on `x`.
Tensor standardize_columns(const Tensor& x, const Tensor& mean, const Tensor& variance,
                           const Affine& affine);
Tensor standardize_rows(const Tensor& x, const Affine& affine);
/// Over all elements of each graph. With no `batch`, there is one.
Tensor standardize_graphs(const Tensor& x, const Tensor& batch, const Affine& affine);

/// What the fused kernel does to running statistics in fp32, for those of any type.
void blend_into(const BatchNorm::State& running, const BatchMoments& moments,
                std::optional<double> momentum);

/// Moves a running mean and variance toward `moments` [2, width], unless one of those is not
/// finite. Returns whether it did, as a bool on their device.
Tensor blend_if_finite(std::array<Tensor, 2> averages, const Tensor& moments, const Operand& share);

}  // namespace gnn::detail
