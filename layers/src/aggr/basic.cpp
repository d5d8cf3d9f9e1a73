#include <gnn/core/guards.h>
#include <gnn/indexing/count.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/aggr/basic.h>
#include <gnn/layers/checks.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/sparse/laplacian.h>

#include <cmath>

namespace gnn {
namespace {

template <class Options>
Tensor first_value(std::string_view op, double value, const Options& options) {
  require(std::isfinite(value), op, "needs a finite parameter, got {}", value);
  require(options.learn || options.channels == 1, op, "channels needs learn");
  return options.learn ? full({require_positive(op, "channels", options.channels)}, value)
                       : Tensor();
}

/// `parameter` in the type of the computation, or else `fixed`.
Tensor value_for(std::string_view op, const Parameter& parameter, double fixed, const Edges& e,
                 const Message& wide) {
  if (!parameter.defined()) return full({}, fixed, wide.dtype(), e.index().device());
  Tensor value = parameter.data().to(wide.dtype());
  if (value.numel() == 1) return value.reshape({});
  require(wide.shape() == value.shape(), op, "has {} channels, and got messages of shape {}",
          value.numel(), wide.shape());
  return value;
}

Shape with_targets(const Edges& e, Shape shape) {
  shape.insert(shape.begin(), e.index().num_targets());
  return shape;
}

int64_t width_of(const Message& m) {
  int64_t width = 1;
  for (const int64_t size : m.shape()) width *= size;
  return width;
}

}  // namespace

SoftmaxAggregation::SoftmaxAggregation(const Options& options)
    : t([&] {
        const Tensor value = first_value("SoftmaxAggregation", options.t, options);
        return value.defined() ? add_parameter("t", value) : Parameter();
      }()),
      options_(options) {
  require(!options.learn || !options.semi_grad, "SoftmaxAggregation",
          "with semi_grad, t would get no gradient to learn from");
}

Tensor SoftmaxAggregation::aggregate(const Edges& e, const Message& m) const {
  if (!options_.learn && !options_.semi_grad) return reduce(e, m, Aggregation::softmax(options_.t));
  const Message wide = m.to(accumulator_of(m.dtype()));
  const Message scores = wide * e.shared(value_for("SoftmaxAggregation", t, options_.t, e, wide));
  const Tensor largest = [&] {
    const NoGradGuard only_a_shift;
    return reduce(e, scores, Reduce::Max);
  }();
  const Message weights = [&] {
    const GradModeGuard gradients(grad_enabled() && !options_.semi_grad);
    return exp(scores - e.target(largest));
  }();
  const Tensor total = reduce(e, weights);
  return reduce(e, weights * wide) / (total + (total == 0));
}

PowerMeanAggregation::PowerMeanAggregation(const Options& options)
    : p([&] {
        const Tensor value = first_value("PowerMeanAggregation", options.p, options);
        return value.defined() ? add_parameter("p", value) : Parameter();
      }()),
      fixed_p_(options.p) {
  require(options.p > 0, "PowerMeanAggregation", "p must be positive, got {}", options.p);
}

Tensor PowerMeanAggregation::aggregate(const Edges& e, const Message& m) const {
  if (!p.defined() && fixed_p_ == 1) return reduce(e, m, Reduce::Mean);
  constexpr double kLargest = 100, kTiny = 1e-30;
  const Message x = relu(m.to(accumulator_of(m.dtype()))).clamp({}, kLargest);
  const Tensor power = value_for("PowerMeanAggregation", p, fixed_p_, e, x);
  // In these forms, a power of 0 is 0 and has finite derivatives.
  const Tensor mean = reduce(e, x * exp(e.shared(power - 1) * log(x + kTiny)), Reduce::Mean);
  const Tensor is_zero = mean == 0;
  return where(is_zero, 0, pow(clamp(mean + is_zero, {}, kLargest), 1 / power));
}

MedianAggregation::MedianAggregation(double fill_value) : fill_value_(fill_value) {
  add_statistic("q", full({1, 1}, 0.5));  // PyG's state_dict has the quantile
}

Tensor MedianAggregation::aggregate(const Edges& e, const Message& m) const {
  const EdgeIndex& edges = e.index();
  const auto [values, order] = sort(Tensor(m).reshape({edges.num_edges(), width_of(m)}), 0);
  // The second sort is stable, so it leaves each column ascending within a group.
  const Tensor groups = edges.target()[order.reshape({-1})].reshape(order.shape());
  const Tensor rows = cat({gather(values, 0, argsort(groups, 0)),
                           full({1, width_of(m)}, fill_value_, values.dtype(), values.device())});
  const Tensor counts = degree(edges.target(), edges.num_targets(), DType::Int64);
  const Tensor middle = cumsum(counts, 0) - 1 - floor_divide(counts, 2);
  return rows[where(counts > 0, middle, edges.num_edges())].reshape(with_targets(e, m.shape()));
}

}  // namespace gnn
