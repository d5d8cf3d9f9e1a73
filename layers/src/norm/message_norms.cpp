// The norms as parts of a message's expression graph.

#include <gnn/core/guards.h>
#include <gnn/layers/layer_norm.h>
#include <gnn/layers/rms_norm.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cfloat>

#include "gnn/internal/ops/reduce.h"
#include "gnn/internal/ranks/communicator.h"
#include "layers/internal/row_messages.h"
#include "layers/src/message/message_node.h"
#include "layers/src/message/on_parts.h"
#include "layers/src/norm/standardize.h"

namespace gnn {
namespace {

using namespace detail;

/// If not, the norm's plain form takes the message, and names any fault.
bool can_normalize(const MessageNode& node, int64_t channels, const Parameter& weight) {
  return node.can_grow() && node.shape == Shape{channels} &&
         (!weight.defined() || weight.device() == node.device);
}

/// A vector of `width`, or one number.
expr::Value for_all_edges(const Tensor& values, int64_t width) {
  return repeat(expr::load(Side::Shared, values.reshape({1, values.numel()})),
                width / values.numel());
}

Message scaled_and_shifted(const MessageNode& node, expr::Value value, const char* name,
                           const Tensor& scale, const Tensor& bias) {
  if (scale.defined()) value = value * for_all_edges(scale, value->width);
  if (bias.defined()) value = value + for_all_edges(bias, value->width);
  return node.with(named(value, name, {node.value})).wrapped();
}

expr::Value divided_by_root_mean_square(const expr::Value& x, double eps) {
  const int64_t width = x->width;
  return x * repeat(rsqrt(sum(x * x, width) / static_cast<double>(width) + eps), width);
}

/// The moments of each feature over all edges, or of all features together, with gradients.
struct EdgeMoments {
  /// `mean` counts from `origin`, which is near it, so that the variance does not cancel.
  Tensor origin, mean, variance;

  EdgeMoments(const MessageNode& node, bool of_all_features) {
    const auto means = [&](const expr::Domain& domain, const std::vector<expr::Value>& values) {
      std::vector<expr::Result> results;
      results.reserve(values.size());
      for (const expr::Value& value : values)
        results.push_back({Side::Shared, value, {1, node.width()}, accumulator_of(node.dtype)});
      std::vector<Tensor> all = expr::evaluate(domain, results);
      for (Tensor& sums : all) sums = (of_all_features ? gnn::mean(sums) : sums[0]) / domain.count;
      return all;
    };
    {
      constexpr int64_t kSample = 256;
      const NoGradGuard no_grad;
      expr::Domain first = node.domain();
      first.count = std::min(first.count, kSample);
      origin = means(first, {node.value}).front();
    }
    const expr::Value offsets = node.value - for_all_edges(origin, node.width());
    const std::vector<Tensor> moments = means(node.domain(), {offsets, offsets * offsets});
    mean = moments[0];
    variance = clamp(moments[1] - square(mean), 0);
  }

  expr::Value centered(const expr::Value& x) const {
    return x - for_all_edges(origin, x->width) - for_all_edges(mean, x->width);
  }
};

/// A pass for statistics repeats the products before it. If those are wide, it is faster to store
/// their result, as long as that is of moderate size.
bool is_better_stored(const MessageNode& node) {
  return node.value->has_product && node.width() > 64 &&
         node.rows.value_or(0) * node.width() <= 1 << 24;
}
constexpr const char* kAllRanks = "statistics of a partitioned graph";
constexpr const char* kWideStatistics =
    "statistics of over 64 features, which is faster at this size";

Tensor times_weight(const Tensor& scale, const Parameter& weight) {
  return weight.defined() ? scale * upcast(weight) : scale;
}

}  // namespace

Message detail::layer_norm(const Message& x, const Tensor& weight, const Tensor& bias, double eps) {
  const MessageNode node = node_of(x).for_graph();
  if (!node.can_grow() || node.shape.size() != 1)
    return Message(layer_norm(Tensor(node.wrapped()), weight, bias, eps));
  return scaled_and_shifted(node,
                            divided_by_root_mean_square(center(node.value, node.width()), eps),
                            "layer_norm", weight, bias);
}

bool LayerNorm::fuses_on_rows() const {
  return is_exactly(this) && options_.mode == LayerNormMode::Node;
}

Message LayerNorm::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  const MessageNode node = node_of(x).for_graph();
  if (!can_normalize(node, channels_, weight) || node.rows == 0)
    return FeatureLayer::forward_edges(node.wrapped());
  if (fuses_on_rows()) return layer_norm(node.wrapped(), weight, bias, options_.eps);
  if (is_on_parts(node)) return FeatureLayer::forward_edges(node.stored(kAllRanks).wrapped());
  if (is_better_stored(node))
    return FeatureLayer::forward_edges(node.stored(kWideStatistics).wrapped());
  const EdgeMoments moments(node, /*of_all_features=*/true);
  const Tensor scale = 1 / (root_of_variance(moments.variance) + options_.eps);
  return scaled_and_shifted(node, moments.centered(node.value), "layer_norm_of_all_edges",
                            times_weight(scale, weight), bias);
}

bool RMSNorm::fuses_on_rows() const { return is_exactly(this); }

Message RMSNorm::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  const MessageNode node = node_of(x).for_graph();
  if (!can_normalize(node, channels_, weight)) return FeatureLayer::forward_edges(node.wrapped());
  const double eps = eps_.value_or(node.dtype == DType::Float64 ? DBL_EPSILON : FLT_EPSILON);
  return scaled_and_shifted(node, divided_by_root_mean_square(node.value, eps), "rms_norm", weight,
                            {});
}

bool BatchNorm::fuses_on_rows() const {
  return is_exactly(this) && options_.track_running_stats && !training();
}

Message BatchNorm::forward_edges(const Message& x) const {
  if (!is_exactly(this)) return FeatureLayer::forward_edges(x);
  const MessageNode node = node_of(x).for_graph();
  const bool tracks = options_.track_running_stats;
  if (!can_normalize(node, channels_, module.weight) ||
      (tracks && module.running_mean->device() != node.device))
    return FeatureLayer::forward_edges(node.wrapped());
  if (fuses_on_rows()) {
    // Training may change the mean before the backward pass.
    const Tensor mean = grad_enabled() ? module.running_mean->clone() : *module.running_mean;
    return scaled_and_shifted(
        node, node.value - for_all_edges(mean, channels_), "batch_norm",
        times_weight(rsqrt(*module.running_var + options_.eps), module.weight), module.bias);
  }
  if (is_on_parts(node)) return FeatureLayer::forward_edges(node.stored(kAllRanks).wrapped());
  const Communicator* ranks = current_communicator();
  if (options_.across_ranks && training() && ranks != nullptr && ranks->has_others())
    return FeatureLayer::forward_edges(node.stored("a BatchNorm across ranks").wrapped());
  if (is_better_stored(node))
    return FeatureLayer::forward_edges(node.stored(kWideStatistics).wrapped());
  const int64_t rows = node.rows.value_or(0);
  if (rows < 2) return FeatureLayer::forward_edges(node.wrapped());
  const EdgeMoments moments(node, /*of_all_features=*/false);
  if (tracks) {
    blend_into(module,
               {moments.origin + moments.mean.detach(), moments.variance.detach(), rows, false},
               options_.momentum);
  }
  return scaled_and_shifted(node, moments.centered(node.value), "batch_norm_of_all_edges",
                            times_weight(rsqrt(moments.variance + options_.eps), module.weight),
                            module.bias);
}

}  // namespace gnn
