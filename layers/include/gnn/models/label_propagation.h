#pragma once

#include <gnn/layers/message_passing.h>

#include <functional>

namespace gnn {

// Spreading labels along the edges. Nothing is trained, and the results have no gradient. Labels
// are integers [N] or [N, 1], with -1 for unknown, or floating [N, classes]. A `mask` is a bool
// mask or an index. As in PyG, an `edge_weight` is used as it is: see gcn_norm.

/// Zhu and Ghahramani's label propagation, `num_layers` times:
///
///     Y' = post_step(alpha D^-1/2 A D^-1/2 Y + (1 - alpha) Y_0)
///
/// Y_0 has the labels of the nodes in `mask`, and zeros elsewhere;  result: [N, classes].
class LabelPropagation : public MessagePassing {
 public:
  /// By default it clamps to [0, 1]. It gets fp32, or float64.
  using PostStep = std::function<Tensor(const Tensor&)>;

  LabelPropagation(int64_t num_layers, double alpha);

  Tensor forward(const Tensor& y, const EdgeIndex& edges, const Tensor& mask = {},
                 const Tensor& edge_weight = {}, const PostStep& post_step = {}) const;
  Tensor operator()(const Tensor& y, const EdgeIndex& edges, const Tensor& mask = {},
                    const Tensor& edge_weight = {}, const PostStep& post_step = {}) const {
    return forward(y, edges, mask, edge_weight, post_step);
  }

 private:
  int64_t num_layers_;
  double alpha_;
};

struct CorrectAndSmoothOptions {
  /// Scales each node's correction to the mean size of the known errors.
  bool autoscale = true;
  /// The correction's factor without `autoscale`.
  double scale = 1;
};

/// Huang et al.'s Correct and Smooth, which improves any model's predictions.
///
/// y_soft: [N, classes], probabilities;  y_true: the labels of the nodes in `mask` alone, none of
/// them unknown;  results: [N, classes].
class CorrectAndSmooth : public Module, public Callable<CorrectAndSmooth> {
 public:
  using Options = CorrectAndSmoothOptions;
  CorrectAndSmooth(int64_t num_correction_layers, double correction_alpha,
                   int64_t num_smoothing_layers, double smoothing_alpha,
                   const Options& options = {});

  /// Spreads the errors at the known nodes, and adds them.
  Tensor correct(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                 const EdgeIndex& edges, const Tensor& edge_weight = {}) const;
  /// Puts the known labels in, and spreads the result.
  Tensor smooth(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                const EdgeIndex& edges, const Tensor& edge_weight = {}) const;
  /// One after the other.
  Tensor forward(const Tensor& y_soft, const Tensor& y_true, const Tensor& mask,
                 const EdgeIndex& edges, const Tensor& edge_weight = {}) const {
    return smooth(correct(y_soft, y_true, mask, edges, edge_weight), y_true, mask, edges,
                  edge_weight);
  }

  LabelPropagation &prop1, &prop2;

 private:
  Options options_;
};

}  // namespace gnn
