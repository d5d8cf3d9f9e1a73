#pragma once

#include <gnn/layers/activation.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/norm.h>

#include <vector>

namespace gnn {

struct MLPOptions {
  double dropout = 0;
  Activation act = "relu";
  /// Puts the activation before the norm.
  bool act_first = false;
  /// On as in PyG; `.norm = {}` turns it off.
  Norm norm = "batch_norm";
  /// Leaves the last Linear without norm, activation and dropout.
  bool plain_last = true;
  bool bias = true;
};

/// A multi-layer perceptron:  x = dropout(act(norm(lin(x)))),  once for each step of `channels`.
///
///     gnn::MLP& head = adopt("head", gnn::mlp({64, 32, 7}, {.dropout = 0.5}));
///
/// x: [N, channels.front()], dense or sparse, or a Message;  result: [N, channels.back()].
class MLP : public FeatureLayer {
 public:
  using Options = MLPOptions;
  explicit MLP(const std::vector<int64_t>& channels, const Options& options = {});

  Tensor forward(const Features& x) const override { return forward_graphs(x, {}); }
  Tensor forward_graphs(const Features& x, const Tensor& batch) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override;
  std::optional<int64_t> input_width() const override { return lins.front()->input_width(); }

  std::vector<Linear*> lins;
  std::vector<FeatureLayer*> norms;  ///< empty with no norm

 private:
  bool is_plain(size_t layer) const { return options_.plain_last && layer + 1 == lins.size(); }

  Options options_;
};

inline std::shared_ptr<MLP> mlp(const std::vector<int64_t>& channels,
                                const MLPOptions& options = {}) {
  return std::make_shared<MLP>(channels, options);
}

}  // namespace gnn
