#include <gnn/core/guards.h>
#include <gnn/layers/checks.h>
#include <gnn/models/link_decoder.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/matmul.h>

#include "sparse/internal/pattern.h"
#include "sparse/internal/spmm.h"

namespace gnn {

NodePairs::NodePairs(const EdgeIndex& edges)
    : source(edges.source()), target(edges.target()), edges_(edges) {}

NodePairs::NodePairs(const Tensor& pairs) {
  require(pairs.defined() && is_integer(pairs.dtype()) && pairs.dim() == 2 && pairs.size(0) == 2,
          "NodePairs", "needs integers [2, E], got {}", pairs);
  source = pairs[0];
  target = pairs[1];
}

Tensor pair_dot(const Tensor& sources, const Tensor& targets, const NodePairs& pairs) {
  constexpr std::string_view kOp = "pair_dot";
  require_channels(kOp, sources, kAnyChannels);
  require_channels(kOp, targets, sources.size(1));
  const Device device = pairs.source.device();
  require(sources.device() == device && targets.device() == device, kOp,
          "the pairs are on {}, but the rows are {} and {}", device, sources, targets);
  const EdgeIndex& known = pairs.edges_;
  const bool is_sorted_already = known.defined() && known.num_sources() == sources.size(0) &&
                                 known.num_targets() == targets.size(0);
  const SparsePattern pattern =
      is_sorted_already ? known.adjacency()
                        : detail::PatternSide::make_pattern(kOp, pairs.target, pairs.source,
                                                            targets.size(0), sources.size(0), {});
  const DType dtype = promote_types(sources.dtype(), targets.dtype());
  return detail::sddmm(pattern, targets.to(dtype), sources.to(dtype), accumulator_of(dtype));
}

Tensor InnerProductDecoder::forward(const Tensor& z, const NodePairs& pairs, bool sigmoid) const {
  const Tensor logits = pair_dot(z, z, pairs);
  return sigmoid ? gnn::sigmoid(logits) : logits;
}

Tensor InnerProductDecoder::forward_all(const Tensor& z, bool sigmoid) const {
  require_channels("InnerProductDecoder", z, kAnyChannels);
  const Tensor logits = linear(z, z);
  return sigmoid ? gnn::sigmoid(logits) : logits;
}

Tensor link_loss(const Tensor& positive_logits, const Tensor& negative_logits) {
  const auto mean_loss = [](const Tensor& logits, double label) {
    return binary_cross_entropy_with_logits(
        logits, full_like(logits, label),
        {.reduction = logits.numel() > 0 ? Reduction::Mean : Reduction::Sum});
  };
  return mean_loss(positive_logits, 1) + mean_loss(negative_logits, 0);
}

}  // namespace gnn
