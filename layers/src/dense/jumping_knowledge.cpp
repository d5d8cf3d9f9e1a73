#include <gnn/layers/jumping_knowledge.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>

#include <cmath>

#include "gnn/internal/base/names.h"
#include "gnn/internal/ops/copy.h"
#include "layers/src/layer_checks.h"

namespace gnn {

using namespace detail;

constexpr std::string_view kJumpingKnowledgeOp = "JumpingKnowledge";

// One bidirectional layer, with the parameter names and gate order of torch.nn.LSTM.
class JumpingKnowledge::Lstm : public Module {
 public:
  Lstm(int64_t in, int64_t hidden)
      : ahead_(add_direction("", in, hidden)), back_(add_direction("_reverse", in, hidden)) {}

  // [N, steps, 2 * hidden].
  Tensor forward(const std::vector<Tensor>& xs) const {
    const std::vector<Tensor> back = states(back_, {xs.rbegin(), xs.rend()});
    return cat({stack(states(ahead_, xs), 1), stack({back.rbegin(), back.rend()}, 1)}, 2);
  }

 private:
  struct Direction {
    Parameter weight_ih, weight_hh, bias_ih, bias_hh;
  };

  Direction add_direction(std::string_view suffix, int64_t in, int64_t hidden) {
    const auto add_uniform = [&](std::string_view name, const Shape& shape) {
      return add_parameter(fmt::format("{}_l0{}", name, suffix),
                           uniform_init(shape, 1 / std::sqrt(hidden)));
    };
    return {add_uniform("weight_ih", {4 * hidden, in}),
            add_uniform("weight_hh", {4 * hidden, hidden}), add_uniform("bias_ih", {4 * hidden}),
            add_uniform("bias_hh", {4 * hidden})};
  }

  static std::vector<Tensor> states(const Direction& weights, const std::vector<Tensor>& xs) {
    std::vector<Tensor> hs;
    Tensor cell;
    for (const Tensor& x : xs) {
      const Tensor recurrent = hs.empty() ? weights.bias_hh.data()
                                          : linear(hs.back(), weights.weight_hh, weights.bias_hh);
      const std::vector<Tensor> gates =
          chunk(linear(x, weights.weight_ih, weights.bias_ih) + recurrent, 4, 1);
      const Tensor input = sigmoid(gates[0]) * tanh(gates[2]);
      cell = hs.empty() ? input : sigmoid(gates[1]) * cell + input;
      hs.push_back(sigmoid(gates[3]) * tanh(cell));
    }
    return hs;
  }

  Direction ahead_, back_;
};

JumpingKnowledge::JumpingKnowledge(const std::string& mode, int64_t channels, int64_t num_layers) {
  constexpr Named<Mode> kModes[] = {{"cat", Mode::Cat}, {"max", Mode::Max}, {"lstm", Mode::Lstm}};
  mode_ = choose(kJumpingKnowledgeOp, "mode", mode, kModes);
  if (mode_ != Mode::Lstm) return;
  const int64_t hidden = require_positive(kJumpingKnowledgeOp, "channels", channels) *
                         require_positive(kJumpingKnowledgeOp, "num_layers", num_layers) / 2;
  lstm_ = &add<Lstm>("lstm", channels,
                     require_positive(kJumpingKnowledgeOp, "channels * num_layers / 2", hidden));
  att_ = &add<Linear>("att", 2 * hidden, 1);
}

Tensor JumpingKnowledge::forward(const std::vector<Tensor>& xs) const {
  GNN_CHECK(!xs.empty(), kJumpingKnowledgeOp, "needs the output of at least one layer");
  if (mode_ == Mode::Cat) return cat(xs, -1);
  const Tensor all = stack(xs, -2);
  if (mode_ == Mode::Max) return amax(all, -2);
  const Tensor shares = softmax(upcast(att_->forward(lstm_->forward(xs))), 1);
  return sum(all * shares, 1).to(all.dtype());
}

}  // namespace gnn
