#include "data/src/links/labels.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/indexing/gather.h"

namespace gnn::detail {

void require_ratio(std::string_view op, double neg_sampling_ratio) {
  GNN_CHECK(neg_sampling_ratio >= 0 && neg_sampling_ratio <= kMaxIndex, op,
            "neg_sampling_ratio must be in [0, 2^31), got {}", neg_sampling_ratio);
}

Tensor link_labels(const Tensor& given, double neg_sampling_ratio) {
  const Tensor labels = given.detach().contiguous();
  const bool needs_room = neg_sampling_ratio > 0 && labels.numel() > 0 && amin(labels).item() == 0;
  return needs_room ? labels + 1 : labels;
}

LabelledLinks::LabelledLinks(const EdgeIndex& links, const Tensor& all_labels,
                             const Tensor& all_times, const Tensor& positions)
    : ends(stack({take_rows(links.source(), positions), take_rows(links.target(), positions)})),
      labels(all_labels.defined() ? take_rows(all_labels, positions)
                                  : ones(positions.shape(), DType::Float32, links.device())),
      times(all_times.defined() ? take_rows(all_times, positions) : Tensor()) {}

void LabelledLinks::add_negatives(std::string_view op, const NegativePairs& negatives, double ratio,
                                  bool same_source, const RandomKey& key) {
  const int64_t links = ends.size(1);
  const auto count = static_cast<int64_t>(std::ceil(ratio * static_cast<double>(links)));
  const NegativePairs::Drawn drawn =
      negatives.draw(op, count, key, same_source ? ends[0] : Tensor());
  ends = cat({ends, drawn.pairs}, 1);
  labels = cat({labels, zeros(with_rows(labels.shape(), drawn.pairs.size(1)), labels.dtype(),
                              labels.device())});
  if (times.defined()) times = cat({times, take_rows(times, drawn.links(links))});
}

}  // namespace gnn::detail
