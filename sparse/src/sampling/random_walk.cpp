#include <gnn/ops/arithmetic.h>
#include <gnn/sparse/random_walk.h>

#include <cmath>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/generator.h"
#include "sparse/internal/coalesce.h"
#include "sparse/src/sampling/walk_kernel.h"

namespace gnn {

using namespace detail;

namespace {

OutEdges out_edges(const SparsePattern& by_source) {
  return {address<int32_t>(row_groups(by_source)->offsets()),
          address<int32_t>(sorted_columns(by_source))};
}

}  // namespace

Tensor random_walk(const EdgeIndex& edges, const Tensor& start, int64_t walk_length,
                   const RandomWalkOptions& options) {
  constexpr std::string_view kOp = "random_walk";
  GNN_CHECK(walk_length >= 0 && walk_length < kMaxIndex, kOp,
            "walk_length must be in [0, 2^31 - 1), got {}", walk_length);
  const double p = options.p, q = options.q;
  GNN_CHECK(p > 0 && q > 0 && std::isfinite(p) && std::isfinite(q), kOp,
            "p and q must be finite and above 0, got {} and {}", p, q);
  require_index(kOp, start);
  const Device device = edges.device();
  const Tensor starts = Groups::of(kOp, start.to(device), edges.num_nodes())->index();
  const auto weight = [&](double divisor) {
    const double share = std::min({p, q, 1.0}) / divisor;
    return std::max<int64_t>(1, std::llround(share * RandomWalkKernel::kFullWeight));
  };
  const SparsePattern by_source = edges.adjacency().t();
  Tensor walks = empty({starts.numel(), walk_length + 1}, DType::Int64, device);
  run(device, RandomWalkKernel{out_edges(by_source),
                               p == 1 && q == 1 ? OutEdges{} : out_edges(coalesced(by_source)),
                               weight(p), weight(1), weight(q), address<int64_t>(starts),
                               options.seed ? key_of_seed(*options.seed) : next_random_key(),
                               starts.numel(), walk_length, address<int64_t>(walks)});
  return walks;
}

Tensor random_step(const EdgeIndex& edges, const Tensor& sources, std::optional<uint64_t> seed) {
  constexpr std::string_view kOp = "random_step";
  require_index(kOp, sources);
  const Device device = edges.device();
  const auto report = [&](int64_t position) {
    fail(kOp, "source {} is outside [-1, {})", sources[position].item<int64_t>(),
         edges.num_sources());
  };
  const Tensor shifted =
      Groups::of(kOp, sources.to(device) + 1, edges.num_sources() + 1, report)->index();
  Tensor targets = empty(shifted.shape(), DType::Int64, device);
  run(device, RandomStepKernel{out_edges(edges.adjacency().t()), address<int64_t>(shifted),
                               seed ? key_of_seed(*seed) : next_random_key(), shifted.numel(),
                               address<int64_t>(targets)});
  return targets;
}

}  // namespace gnn
