#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/train/top_k.h>

#include <cmath>

#include "gnn/internal/backend/parallel.h"
#include "train/src/metrics/link_scores.h"

namespace gnn {

using namespace detail;

namespace {

constexpr double kNoScore = -std::numeric_limits<double>::infinity();

/// The best targets that one source has met so far, as a heap with the worst on top.
class BestTargets {
 public:
  BestTargets(size_t k, std::span<const LinkSets::Link> known, int64_t self)
      : k_(k), known_(known), self_(self) {
    heap_.reserve(k);
  }

  /// The targets come in rising order, so one that only ties stays out.
  template <class T>
  void offer(const T* scores, int64_t first, int64_t count) {
    for (int64_t j = 0; j < count; ++j) {
      // Nearly all stop here, so few are looked for among the known links.
      if (scores[j] <= bar_) continue;
      if (first + j != self_ && !LinkSets::holds(known_, first + j)) take({scores[j], first + j});
    }
  }

  /// -1 if every score was a number.
  int64_t target_with_nan() const { return target_with_nan_; }

  void write(int64_t* targets, double* scores) {
    std::ranges::sort(heap_, is_better);
    for (const Candidate& candidate : heap_) {
      *targets++ = candidate.target;
      *scores++ = candidate.score;
    }
  }

 private:
  struct Candidate {
    double score;
    int64_t target;
  };

  static bool is_better(const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score > b.score : a.target < b.target;
  }

  void take(const Candidate& candidate) {
    if (std::isnan(candidate.score)) {
      target_with_nan_ = candidate.target;
      return;
    }
    if (heap_.size() == k_) {
      std::ranges::pop_heap(heap_, is_better);
      heap_.pop_back();
    }
    heap_.push_back(candidate);
    std::ranges::push_heap(heap_, is_better);
    if (heap_.size() == k_) bar_ = heap_.front().score;
  }

  size_t k_;
  std::span<const LinkSets::Link> known_;
  int64_t self_, target_with_nan_ = -1;
  double bar_ = kNoScore;
  std::vector<Candidate> heap_;
};

std::vector<int64_t> sources_to_serve(const LinkScorer& scorer, const Tensor& chosen) {
  if (!chosen.defined()) return arange(scorer.num_sources).to_vector<int64_t>();
  GNN_CHECK(chosen.dim() == 1 && is_integer(chosen.dtype()), "top_k_links",
            "sources must be a vector of integers, got {}", describe(chosen));
  std::vector<int64_t> sources = chosen.to_vector<int64_t>();
  for (const int64_t source : sources) {
    GNN_CHECK(source >= 0 && source < scorer.num_sources, "top_k_links",
              "the source {} is outside [0, {})", source, scorer.num_sources);
  }
  return sources;
}

}  // namespace

LinkScorer dot_product_scorer(const Tensor& sources, const Tensor& targets) {
  GNN_CHECK(
      sources.dim() == 2 && targets.dim() == 2 && sources.size(1) == targets.size(1) &&
          sources.is_floating() && targets.is_floating() && sources.device() == targets.device(),
      "dot_product_scorer", "needs floating [n, width] and [m, width] on one device, got {} and {}",
      describe(sources), describe(targets));
  // Scores in a half type would tie by the thousand.
  const DType dtype = promote_types(upcast(sources.slice(0, 0, 0)).dtype(), targets.dtype());
  return {sources.size(0), targets.size(0),
          [from = sources.detach().to(dtype), to = targets.detach().to(dtype)](
              const Tensor& rows, int64_t first, int64_t count) {
            const AutocastGuard no_autocast(std::nullopt);
            return matmul(from[rows.to(from.device())], to.slice(0, first, first + count).t());
          }};
}

TopLinks top_k_links(const LinkScorer& scorer, int64_t k, const TopKOptions& options) {
  constexpr const char* kOp = "top_k_links";
  // Enough for a product to reuse each target's row while it is in the cache.
  constexpr int64_t kSourcesInBlock = 256;
  require_scorer(kOp, scorer);
  require_same_nodes(kOp, "exclude", scorer, options.exclude);
  GNN_CHECK(k > 0, kOp, "k must be at least 1, got {}", k);
  GNN_CHECK(!options.exclude_self || scorer.num_sources == scorer.num_targets, kOp,
            "exclude_self is for one type of node, and there are {} sources and {} targets",
            scorer.num_sources, scorer.num_targets);
  const NoGradGuard no_grad;
  const std::vector<int64_t> sources = sources_to_serve(scorer, options.sources);
  const LinkSets known(options.exclude, sources);
  const int64_t n = std::ssize(sources), m = scorer.num_targets;
  TopLinks top{tensor(sources), full({n, k}, -1, DType::Int64),
               full({n, k}, kNoScore, DType::Float64)};
  if (n == 0 || m == 0) return top;
  const int64_t width = std::clamp<int64_t>(scorer.block_size / std::min(n, kSourcesInBlock), 1, m);
  const int64_t height = scorer.block_size / width;
  for (int64_t begin = 0; begin < n; begin += height) {
    const int64_t rows = std::min(height, n - begin);
    std::vector<BestTargets> best;
    best.reserve(rows);
    for (const int64_t source : std::span(sources).subspan(begin, rows)) {
      best.emplace_back(std::min(k, m), known.of(source), options.exclude_self ? source : -1);
    }
    const Tensor block_sources = top.sources.slice(0, begin, begin + rows);
    for (int64_t first = 0; first < m; first += width) {
      const int64_t count = std::min(width, m - first);
      const Tensor block =
          scores_on_host(kOp, scorer.block(block_sources, first, count), rows, count);
      with_scores(block, [&](const auto* scores) {
        parallel_tasks(rows, items_per_task(count),
                       [&](int64_t r, int) { best[r].offer(scores + r * count, first, count); });
      });
    }
    for (int64_t r = 0; r < rows; ++r) {
      GNN_CHECK(best[r].target_with_nan() < 0, kOp, "the score of source {} and target {} is NaN",
                sources[begin + r], best[r].target_with_nan());
      best[r].write(address<int64_t>(top.targets) + (begin + r) * k,
                    address<double>(top.scores) + (begin + r) * k);
    }
  }
  return top;
}

}  // namespace gnn
