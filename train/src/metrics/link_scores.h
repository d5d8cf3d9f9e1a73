#pragma once

// What top-k and the ranks share: blocks of scores on the host, and the links to pass over.

#include <gnn/train/top_k.h>

#include <span>

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

/// The distinct targets of each source, in order.
class LinkSets {
 public:
  using Link = std::pair<int64_t, int64_t>;

  explicit LinkSets(std::vector<Link> links);
  /// Only of these `sources`, which are in range. Undefined edges give no links.
  LinkSets(const EdgeIndex& edges, const std::vector<int64_t>& sources);

  std::span<const Link> of(int64_t source) const;
  static bool holds(std::span<const Link> links, int64_t target);

 private:
  std::vector<Link> links_;
};

void require_scorer(std::string_view op, const LinkScorer& scorer);
/// Unless they are undefined, the edges must have the scorer's sources and targets.
void require_same_nodes(std::string_view op, std::string_view name, const LinkScorer& scorer,
                        const EdgeIndex& edges);

/// Checks what a user's function gave, and returns it contiguous, in fp32 or float64, on the CPU.
Tensor scores_on_host(std::string_view op, const Tensor& scores, int64_t rows, int64_t columns);

/// Calls `visit` with a pointer to the elements of such scores.
template <class Visit>
void with_scores(const Tensor& scores, const Visit& visit) {
  if (scores.dtype() == DType::Float64) return visit(scores.data<double>());
  visit(scores.data<float>());
}

}  // namespace gnn::detail
