#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/recurrent.h>

#include <string>
#include <vector>

namespace gnn {

/// Xu et al.'s combination of the outputs of all layers, xs: several [N, channels].
///
///     "cat"    [x_1, ..., x_L]           [N, L * channels]
///     "max"    max_l x_l                 [N, channels]
///     "lstm"   sum_l softmax_l(s_l) x_l  [N, channels];  s = att(bidirectional LSTM(xs))
class JumpingKnowledge : public Module {
 public:
  /// Only "lstm" needs `channels` and `num_layers`.
  explicit JumpingKnowledge(const std::string& mode, int64_t channels = 0, int64_t num_layers = 0);

  Tensor forward(const std::vector<Tensor>& xs) const;
  Tensor operator()(const std::vector<Tensor>& xs) const { return forward(xs); }
  bool concatenates() const { return mode_ == Mode::Cat; }

 private:
  enum class Mode { Cat, Max, Lstm };

  Mode mode_;
  const LSTM* lstm_ = nullptr;
  const Linear* att_ = nullptr;
};

}  // namespace gnn
