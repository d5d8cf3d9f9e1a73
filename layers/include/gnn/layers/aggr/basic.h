#pragma once

// Aggregations that treat each feature by itself. Messages and rows may have any shape.

#include <gnn/layers/aggregation.h>

namespace gnn {

/// The aggregations that have a name, as modules.
template <Aggregation::Kind Which>
class BasicAggregation final : public AggregationModule {
 public:
  Tensor aggregate(const Edges& e, const Message& m) const override { return reduce(e, m, Which); }
  std::optional<Aggregation> built_in() const override { return Which; }
};

using SumAggregation = BasicAggregation<Aggregation::Kind::Sum>;
using MeanAggregation = BasicAggregation<Aggregation::Kind::Mean>;
using MaxAggregation = BasicAggregation<Aggregation::Kind::Max>;
using MinAggregation = BasicAggregation<Aggregation::Kind::Min>;
using MulAggregation = BasicAggregation<Aggregation::Kind::Prod>;
using VarAggregation = BasicAggregation<Aggregation::Kind::Var>;
using StdAggregation = BasicAggregation<Aggregation::Kind::Std>;

struct SoftmaxAggregationOptions {
  double t = 1;
  bool learn = false;
  /// No gradient passes through the weights.
  bool semi_grad = false;
  /// With `learn`: 1, or a `t` for each feature.
  int64_t channels = 1;
};

/// From Li et al.'s DeeperGCN:  sum_j softmax_j(t m_j) m_j.  It runs from the mean at t = 0 to the
/// maximum at a large t.
class SoftmaxAggregation : public AggregationModule {
 public:
  using Options = SoftmaxAggregationOptions;
  explicit SoftmaxAggregation(const Options& options = {});

  Tensor aggregate(const Edges& e, const Message& m) const override;

  const Parameter t;  ///< [channels]; undefined without `learn`

 private:
  Options options_;
};

struct PowerMeanAggregationOptions {
  double p = 1;
  bool learn = false;
  /// With `learn`: 1, or a `p` for each feature.
  int64_t channels = 1;
};

/// From Li et al.'s DeeperGCN:  (mean_j m_j^p)^(1/p),  for a positive p. As in PyG, each message
/// and the mean of the powers are clamped to [0, 100], unless p is fixed at 1.
class PowerMeanAggregation : public AggregationModule {
 public:
  using Options = PowerMeanAggregationOptions;
  explicit PowerMeanAggregation(const Options& options = {});

  Tensor aggregate(const Edges& e, const Message& m) const override;

  const Parameter p;  ///< [channels]; undefined without `learn`

 private:
  double fixed_p_;
};

/// The middle message, or the lower of the two in the middle. It stores and sorts the messages.
class MedianAggregation : public AggregationModule {
 public:
  /// A group with no row gets `fill_value`.
  explicit MedianAggregation(double fill_value = 0);

  Tensor aggregate(const Edges& e, const Message& m) const override;

 private:
  double fill_value_;
};

}  // namespace gnn
