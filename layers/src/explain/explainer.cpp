#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/edge_mask.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/scatter.h>

#include "layers/src/explain/algorithms.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kExplainer = "Explainer";

/// A model that is in evaluation mode is not written to, so threads may share it.
class EvaluationGuard {
 public:
  explicit EvaluationGuard(Module& model) {
    const std::vector<Module*> all = model.modules();
    if (std::ranges::none_of(all, &Module::training)) return;
    for (Module* module : all) modes_.emplace_back(module, module->training());
    model.eval();
  }
  ~EvaluationGuard() {
    for (const auto& [module, was_training] : modes_) module->train(was_training);
  }
  EvaluationGuard(const EvaluationGuard&) = delete;
  EvaluationGuard& operator=(const EvaluationGuard&) = delete;

 private:
  std::vector<std::pair<Module*, bool>> modes_;
};

/// For sparse features, `mask` may also be a vector with a number for each stored one.
Features masked_features(const Features& x, const Tensor& mask) {
  if (!mask.defined()) return x;
  if (!x.is_sparse()) return (Tensor(x) * mask).to(x.dtype());
  const SparseMatrix& a = x.sparse();
  Tensor factors = mask;
  if (mask.dim() == 2) {
    factors = gather(mask.reshape({mask.numel()}),
                     a.pattern().row_indices() * (mask.size(0) == 1 ? 0 : mask.size(1)) +
                         a.pattern().col_indices() * (mask.size(1) == 1 ? 0 : 1));
  }
  return a.with_values((a.values() * factors).to(a.dtype()));
}

Tensor masked_forward(const Explainer::Forward& forward, const Features& x, const EdgeIndex& edges,
                      const Tensor& node_mask, const Tensor& edge_mask) {
  if (!edge_mask.defined()) return forward(masked_features(x, node_mask), edges);
  const EdgeMaskGuard guard(edges, edge_mask);
  Tensor out = forward(masked_features(x, node_mask), edges);
  require(guard.was_used(), kExplainer,
          "the model passes no message by propagate, so set edge_mask_type to None");
  return out;
}

void require_maskable(const Features& x) {
  require(x.defined() && is_floating(x.dtype()) && x.shape().size() == 2, kExplainer,
          "a node mask needs floating features [nodes, features]");
}

Shape node_mask_shape(const Features& x, MaskType type) {
  require_maskable(x);
  if (type == MaskType::Object) return {x.size(0), 1};
  if (type == MaskType::CommonAttributes) return {1, x.size(1)};
  return x.is_sparse() ? Shape{x.sparse().nnz()} : x.shape();
}

/// What the rows of an output mean.
struct Reading {
  Tensor predicted(const Tensor& out) const {
    if (mode == ModelMode::MulticlassClassification) return argmax(out, 1);
    if (mode == ModelMode::Regression) return out;
    return (out > (are_probabilities ? 0.5 : 0.0)).to(DType::Int64);
  }

  Tensor loss(const Tensor& out, const Tensor& target) const {
    if (mode == ModelMode::Regression) return mse_loss(out, target);
    const auto safe_log = [](const Tensor& p) { return log(p + 1e-30); };
    if (mode == ModelMode::MulticlassClassification)
      return cross_entropy(are_probabilities ? safe_log(out) : out, target);
    // The usual gradient, sigmoid - 1, rounds to 0 for a sure model, and no edge would count.
    const Tensor logits = are_probabilities ? safe_log(out) - safe_log(1 - out) : out;
    return mean(softplus(where(target > 0, -logits, logits)));
  }

  /// The sum of the outputs that speak for the target.
  Tensor score(const Tensor& out, const Tensor& target) const {
    if (mode == ModelMode::MulticlassClassification)
      return sum(gather(out, 1, target.unsqueeze(1)));
    return sum(mode == ModelMode::Regression ? out : where(target > 0, out, -out));
  }

  ModelMode mode;
  bool are_probabilities;
};

Reading reading_of(const ExplainerOptions& options) {
  return {options.mode, options.return_type == ModelReturnType::Probs};
}

/// All but the masks.
Explanation question_of(const Reading& reading, const Tensor& out, const ExplainOptions& options) {
  const bool has_classes = reading.mode == ModelMode::MulticlassClassification;
  require(out.defined() && out.is_floating() && out.dim() > 0 &&
              (!has_classes || (out.dim() == 2 && out.size(1) > 1)),
          kExplainer, "the model gives {}, and its mode needs {}", out,
          has_classes ? "[rows, classes]; for one output, set another mode" : "floating rows");
  const Tensor rows = arange(out.size(0), out.device());
  Explanation question{.index =
                           options.index.defined() ? rows[options.index.to(out.device())] : rows};
  require(question.index.dim() == 1 && question.index.numel() > 0, kExplainer,
          "index needs a vector that picks at least one row");
  question.prediction = upcast(out[question.index]);
  require(all(isfinite(question.prediction)).item<bool>(), kExplainer,
          "the model's output is NaN or infinite");
  question.target = reading.predicted(question.prediction);
  if (!options.target.defined()) return question;

  const Tensor& given = options.target;
  require(given.dim() > 0 && given.size(0) == out.size(0) &&
              given.numel() == (has_classes ? out.size(0) : out.numel()) &&
              !(has_classes && given.is_floating()),
          kExplainer, "target, {}, needs a label for each row of the output, {}", given, out);
  question.target = given.to(out.device())[question.index]
                        .reshape(question.target.shape())
                        .to(question.target.dtype());
  const Tensor& target = question.target;
  const Tensor is_known = reading.mode == ModelMode::Regression
                              ? isfinite(target)
                              : (target >= 0) & (target < (has_classes ? out.size(1) : 2));
  require(all(is_known).item<bool>(), kExplainer, "a row of index has no valid label in target");
  return question;
}

Tensor attention_mask(const AttentionExplainer& options, const EdgeIndex& edges,
                      const std::function<void()>& forward) {
  std::vector<Tensor> layers = record_attention(edges, forward);
  require(!layers.empty(), kExplainer, "the model has no layer with attention on edges");
  for (Tensor& weights : layers) weights = amax(weights, 1);
  const Tensor one_group = zeros({std::ssize(layers)}, DType::Int64, edges.device());
  return scatter(stack(layers), one_group, {.dim_size = 1, .reduce = options.reduce})[0];
}

template <class Function>
Explanation with_each_mask(Explanation explanation, const Function& function) {
  for (Tensor* mask : {&explanation.node_mask, &explanation.edge_mask}) {
    if (mask->defined()) *mask = function(*mask).to(mask->dtype());
  }
  return explanation;
}

}  // namespace

Explainer::Explainer(Module& model, Forward forward, const ExplainerOptions& options)
    : model_(&model), forward_(std::move(forward)), options_(options) {
  require(options.edge_mask_type == MaskType::None || options.edge_mask_type == MaskType::Object,
          kExplainer, "edge_mask_type must be None or Object");
  require(options.edge_mask_type != MaskType::None || options.node_mask_type != MaskType::None,
          kExplainer, "needs a node_mask_type or an edge_mask_type");
  require(options.return_type != ModelReturnType::LogProbs ||
              options.mode == ModelMode::MulticlassClassification,
          kExplainer, "LogProbs needs MulticlassClassification");
  if (const auto* learned = std::get_if<GNNExplainer>(&options.algorithm)) {
    require(learned->epochs >= 1 && learned->lr > 0, "GNNExplainer",
            "epochs and lr must be positive, got {} and {}", learned->epochs, learned->lr);
  } else if (const auto* integrated = std::get_if<IntegratedGradients>(&options.algorithm)) {
    require(integrated->n_steps >= 1, "IntegratedGradients", "n_steps must be at least 1, got {}",
            integrated->n_steps);
  } else {
    require(options.node_mask_type == MaskType::None, "AttentionExplainer", "gives no node mask");
  }
}

Explanation Explainer::operator()(const Features& x, const EdgeIndex& edges,
                                  const ExplainOptions& options) const {
  require(edges.defined(), kExplainer, "needs edges");
  const EvaluationGuard evaluates(*model_);
  const NoGradGuard no_grad;
  const Reading reading = reading_of(options_);
  Explanation why = question_of(reading, forward_(x, edges), options);
  why.x = x.is_sparse() ? Features(x.sparse().coalesce()) : x;
  why.edge_index = edges;
  if (const auto* attention = std::get_if<AttentionExplainer>(&options_.algorithm)) {
    why.edge_mask = attention_mask(*attention, edges, [&] { forward_(x, edges); });
    return why;
  }

  const auto all_ones = [&](int64_t size) {
    return ones({size}, why.prediction.dtype(), edges.device());
  };
  Masks whole;
  Shape shape;
  if (options_.node_mask_type != MaskType::None) {
    shape = node_mask_shape(why.x, options_.node_mask_type);
    whole[kNodeMask] = all_ones(shape.size() == 1 ? shape[0] : shape[0] * shape[1]);
  }
  if (options_.edge_mask_type != MaskType::None) whole[kEdgeMask] = all_ones(edges.num_edges());
  const auto shaped = [&](const Tensor& mask) {
    return mask.defined() ? mask.reshape(shape) : mask;
  };
  const auto* learned = std::get_if<GNNExplainer>(&options_.algorithm);
  const auto objective = [&](const Masks& masks) {
    const Tensor out = upcast(masked_forward(forward_, why.x, edges, shaped(masks[kNodeMask]),
                                             masks[kEdgeMask])[why.index]);
    return learned != nullptr ? reading.loss(out, why.target) : reading.score(out, why.target);
  };
  const Masks masks = learned != nullptr
                          ? learn_masks(*learned, objective, whole, edges.num_targets())
                          : integrate_gradients(std::get<IntegratedGradients>(options_.algorithm),
                                                objective, whole);
  why.edge_mask = masks[kEdgeMask];
  why.node_mask = shape.size() == 1 ? why.x.sparse().with_values(masks[kNodeMask]).to_dense()
                                    : shaped(masks[kNodeMask]);
  for (const Tensor& mask : masks) {
    require(!mask.defined() || all(isfinite(mask)).item<bool>(), kExplainer,
            "the model's gradient is NaN or infinite under a mask; try a wider precision");
  }
  return why;
}

Tensor Explainer::get_masked_prediction(const Features& x, const EdgeIndex& edges,
                                        const Tensor& node_mask, const Tensor& edge_mask) const {
  if (node_mask.defined()) {
    require_maskable(x);
    const auto fits = [&](int dim) {
      return node_mask.size(dim) == 1 || node_mask.size(dim) == x.size(dim);
    };
    require(node_mask.dim() == 2 && fits(0) && fits(1), kExplainer,
            "the node mask {} does not fit features of the shape {}", node_mask, x.shape());
  }
  const EvaluationGuard evaluates(*model_);
  const NoGradGuard no_grad;
  return masked_forward(forward_, x, edges, node_mask, edge_mask);
}

Explanation Explanation::threshold(double value) const {
  return with_each_mask(*this, [&](const Tensor& mask) { return mask > value; });
}

Explanation Explanation::topk(int64_t k) const {
  require(k >= 0, "Explanation::topk", "k must not be negative, got {}", k);
  return with_each_mask(*this, [&](const Tensor& mask) {
    const int64_t size = mask.numel();
    const Tensor best = gnn::topk(mask.reshape({size}), std::min(k, size)).indices;
    return index_to_mask(best, size).reshape(mask.shape()) & (mask > 0);
  });
}

double Fidelity::characterization_score() const {
  const double sufficiency = 1 - negative;
  return positive * sufficiency == 0 ? 0 : 2 * positive * sufficiency / (positive + sufficiency);
}

Fidelity fidelity(const Explainer& explainer, const Explanation& explanation) {
  const Reading reading = reading_of(explainer.options());
  require(reading.mode != ModelMode::Regression, "fidelity", "needs a model of classes");
  const Explanation rest = with_each_mask(explanation, [](const Tensor& mask) {
    require(all((mask >= 0) & (mask <= 1)).item<bool>(), "fidelity",
            "needs masks in [0, 1]; take the explanation's topk() or threshold()");
    return 1 - mask;
  });
  const Tensor was_right = reading.predicted(explanation.prediction) == explanation.target;
  const auto share_that_turns = [&](const Explanation& part) {
    const Tensor out =
        explainer.get_masked_prediction(part.x, part.edge_index, part.node_mask, part.edge_mask);
    const Tensor is_right = reading.predicted(out[part.index]) == part.target;
    return mean((is_right != was_right).to(DType::Float64)).item<double>();
  };
  return {share_that_turns(rest), share_that_turns(explanation)};
}

}  // namespace gnn
