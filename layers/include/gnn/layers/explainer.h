#pragma once

// Which edges and features decided a prediction. docs/explanations.md has examples.

#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>
#include <gnn/sparse/features.h>
#include <gnn/sparse/reduce.h>

#include <variant>

namespace gnn {

/// Learns masks in (0, 1) that keep the prediction, and are small and close to 0 or 1:
///
///     loss(model(x * node_mask, edges with edge_mask), target) + edge_size * sum(edge_mask)
///       + node_feat_size * mean(node_mask) + the masks' mean entropies, times their factors
///
/// What the prediction does not depend on gets 0. From Ying et al., "GNNExplainer" (2019).
struct GNNExplainer {
  int64_t epochs = 100;
  double lr = 0.01;
  double edge_size = 0.005, edge_ent = 1, node_feat_size = 1, node_feat_ent = 0.1;
};

/// The mean gradient of the target's output as all masks grow from 0 to 1. The results have signs,
/// and add up to the output less that with the masks at 0. From Sundararajan et al., "Axiomatic
/// Attribution for Deep Networks" (2017).
struct IntegratedGradients {
  int64_t n_steps = 50;
};

/// Each edge's attention weight: the largest of each layer's heads, reduced over the layers. It is
/// the same for every index, and has no node mask.
struct AttentionExplainer {
  Reduce reduce = Reduce::Max;
};

enum class MaskType {
  None,
  Object,            ///< a number for each edge, [E], or for each node, [N, 1]
  CommonAttributes,  ///< for each feature: [1, F]
  Attributes,        ///< for each feature of each node: [N, F]
};

enum class ModelMode { MulticlassClassification, BinaryClassification, Regression };
enum class ModelReturnType { Raw, LogProbs, Probs };

struct ExplainerOptions {
  std::variant<GNNExplainer, IntegratedGradients, AttentionExplainer> algorithm = GNNExplainer();
  MaskType node_mask_type = MaskType::None;
  MaskType edge_mask_type = MaskType::Object;
  ModelMode mode = ModelMode::MulticlassClassification;
  ModelReturnType return_type = ModelReturnType::Raw;
};

struct ExplainOptions {
  /// The rows of the output to explain, as an index or a mask; by default all.
  Tensor index = {};
  /// The true labels, for each row of the output: PyG's "phenomenon". By default the model's own
  /// prediction is explained.
  Tensor target = {};
};

struct Explanation {
  /// In fp32, or float64 if the output is. Each is undefined if its type is None.
  Tensor node_mask, edge_mask;
  /// For the rows of `index`: the model's output, and the classes or values that are explained.
  Tensor prediction, target;
  Features x;
  EdgeIndex edge_index;
  Tensor index;

  /// With masks that are 1 where they were above `value`, and 0 elsewhere.
  [[nodiscard]] Explanation threshold(double value) const;
  /// With masks that are 1 at their `k` largest elements, if those are positive.
  [[nodiscard]] Explanation topk(int64_t k) const;
};

/// Explains any model whose layers use `propagate`, `attend` or `relation_matmul`. During a call
/// the model is in evaluation mode. Its parameters and their gradients stay as they are.
///
///     const gnn::Explainer explainer(model, {.algorithm = gnn::GNNExplainer{.epochs = 200}});
///     const gnn::Explanation why = explainer(x, edges, {.index = gnn::tensor({10})});
class Explainer {
 public:
  using Forward = std::function<Tensor(const Features& x, const EdgeIndex& edges)>;

  /// It calls `model.forward(x, edges)`. The model must outlive it.
  template <std::derived_from<Module> Model>
  explicit Explainer(Model& model, const ExplainerOptions& options = {})
      : Explainer(
            model,
            [&model](const Features& x, const EdgeIndex& edges) { return model.forward(x, edges); },
            options) {}
  /// For a model with other arguments, which `forward` hands to it.
  Explainer(Module& model, Forward forward, const ExplainerOptions& options);

  Explanation operator()(const Features& x, const EdgeIndex& edges,
                         const ExplainOptions& options = {}) const;

  /// The output with `x` times `node_mask`, and each message times its element of `edge_mask`.
  /// Either may be undefined.
  Tensor get_masked_prediction(const Features& x, const EdgeIndex& edges, const Tensor& node_mask,
                               const Tensor& edge_mask) const;

  const ExplainerOptions& options() const { return options_; }

 private:
  Module* model_;
  Forward forward_;
  ExplainerOptions options_;
};

/// The shares of the explained rows that turn from the target to another class, or back.
struct Fidelity {
  /// With the explanation taken away. At 1 it is necessary.
  double positive;
  /// With the explanation alone. At 0 it is sufficient.
  double negative;

  /// The harmonic mean of `positive` and 1 - `negative`.
  double characterization_score() const;
};

/// For classes, and masks in [0, 1]. From Amara et al., "GraphFramEx" (2022).
Fidelity fidelity(const Explainer& explainer, const Explanation& explanation);

}  // namespace gnn
