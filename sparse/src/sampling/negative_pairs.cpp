#include "sparse/internal/negative_pairs.h"

#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <numeric>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/groups.h"
#include "sparse/src/sampling/negative_kernel.h"

namespace gnn::detail {
namespace {

template <class Visit>
void each_excluded(const std::vector<EdgeIndex>& known, bool has_loops, const Visit& visit) {
  for (int64_t node = 0, nodes = has_loops ? known[0].num_nodes() : 0; node < nodes; ++node)
    visit(node, node);
  for (const EdgeIndex& pairs : known) {
    const Tensor sources = pairs.source().to(Device::cpu());
    const Tensor targets = pairs.target().to(Device::cpu());
    const auto *source = address<int64_t>(sources), *target = address<int64_t>(targets);
    for (int64_t i = 0, count = pairs.num_edges(); i < count; ++i) visit(source[i], target[i]);
  }
}

}  // namespace

NegativePairs::NegativePairs(const std::vector<EdgeIndex>& known, bool bipartite)
    : sources_(known[0].num_sources()),
      targets_(known[0].num_targets()),
      starts_(zeros({sources_ + 1}, DType::Int64)),
      fewest_free_(targets_) {
  auto* starts = address<int64_t>(starts_);
  // Each source's targets are filled in from its end, which leaves `starts` at its start.
  each_excluded(known, !bipartite, [&](int64_t source, int64_t) { ++starts[source]; });
  std::partial_sum(starts, starts + sources_ + 1, starts);
  const Tensor all = empty({starts[sources_]}, DType::Int32);
  auto* excluded = address<int32_t>(all);
  each_excluded(known, !bipartite, [&](int64_t source, int64_t target) {
    excluded[--starts[source]] = static_cast<int32_t>(target);
  });
  constexpr int64_t kSourcesPerTask = 256;
  parallel_for(sources_, kSourcesPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t source = begin; source < end; ++source)
      std::sort(excluded + starts[source], excluded + starts[source + 1]);
  });

  int64_t written = 0;
  for (int64_t source = 0; source < sources_; ++source) {
    const int32_t* next = excluded + starts[source];
    const int32_t* end = std::unique(excluded + starts[source], excluded + starts[source + 1]);
    starts[source] = written;
    int32_t below = 0;
    while (next != end) excluded[written++] = *next++ - below++;
    fewest_free_ = std::min(fewest_free_, targets_ - below);
    most_free_ = std::max(most_free_, targets_ - below);
  }
  starts[sources_] = written;
  starts_ = starts_.to(known[0].device());
  free_below_ = all.slice(0, 0, written).to(known[0].device());
}

void NegativePairs::require_any(std::string_view op) const {
  GNN_CHECK(most_free_ > 0, op,
            "there is no negative pair to draw: the graph of {} sources and {} targets is complete",
            sources_, targets_);
}

NegativePairs::Drawn NegativePairs::draw(std::string_view op, int64_t count, const RandomKey& key,
                                         const Tensor& sources) const {
  GNN_CHECK(count >= 0 && count <= kMaxIndex / 2, op,
            "cannot draw {} negative pairs; the limit is 2^30 - 1", count);
  const Tensor pairs = empty({2, count}, DType::Int64, starts_.device());
  if (count == 0) return {pairs};
  require_any(op);
  GNN_CHECK(!sources.defined() || sources.numel() > 0, op,
            "cannot draw {} negative pairs for no source", count);
  auto* ends = address<int64_t>(pairs);
  run(pairs.device(),
      NegativePairsKernel{address<int64_t>(starts_), address<int32_t>(free_below_), sources_,
                          targets_, most_free_, address<int64_t>(sources),
                          sources.defined() ? sources.numel() : 0, key, count, ends, ends + count});
  if (!sources.defined() || fewest_free_ > 0) return {pairs};
  const Tensor kept = mask_to_index(pairs[1] >= 0);
  return kept.numel() == count ? Drawn{pairs} : Drawn{index_select(pairs, 1, kept), kept};
}

Tensor NegativePairs::Drawn::links(int64_t count) const {
  return remainder(kept.defined() ? kept : arange(pairs.size(1), pairs.device()), count);
}

}  // namespace gnn::detail
