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

JumpingKnowledge::JumpingKnowledge(const std::string& mode, int64_t channels, int64_t num_layers) {
  constexpr Named<Mode> kModes[] = {{"cat", Mode::Cat}, {"max", Mode::Max}, {"lstm", Mode::Lstm}};
  mode_ = choose(kJumpingKnowledgeOp, "mode", mode, kModes);
  if (mode_ != Mode::Lstm) return;
  const int64_t hidden = require_positive(kJumpingKnowledgeOp, "channels", channels) *
                         require_positive(kJumpingKnowledgeOp, "num_layers", num_layers) / 2;
  lstm_ = &add<LSTM>("lstm", channels,
                     require_positive(kJumpingKnowledgeOp, "channels * num_layers / 2", hidden),
                     {.batch_first = true, .bidirectional = true});
  att_ = &add<Linear>("att", 2 * hidden, 1);
}

Tensor JumpingKnowledge::forward(const std::vector<Tensor>& xs) const {
  GNN_CHECK(!xs.empty(), kJumpingKnowledgeOp, "needs the output of at least one layer");
  if (mode_ == Mode::Cat) return cat(xs, -1);
  const Tensor all = stack(xs, -2);
  if (mode_ == Mode::Max) return amax(all, -2);
  const Tensor shares = softmax(upcast(att_->forward(lstm_->forward(all).output)), 1);
  return sum(all * shares, 1).to(all.dtype());
}

}  // namespace gnn
