#include <gnn/linalg/distance_losses.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/loss.h"

namespace gnn {

using namespace detail;

namespace {

void require_paired_vectors(std::string_view op, const Tensor& a, const Tensor& b) {
  require_same_device(op, a, b);
  GNN_CHECK(a.is_floating() && b.is_floating() && a.shape() == b.shape() &&
                (a.dim() == 1 || a.dim() == 2),
            op, "needs floating vectors or matrices of one shape, got {} and {}", describe(a),
            describe(b));
}

}  // namespace

Tensor cosine_embedding_loss(const Tensor& a, const Tensor& b, const Tensor& target,
                             const MarginLossOptions& options) {
  constexpr std::string_view kOp = "cosine_embedding_loss";
  require_paired_vectors(kOp, a, b);
  require_same_device(kOp, a, target);
  // PyTorch's guard against a length of 0.
  const auto length = [](const Tensor& x) { return sqrt(sum(square(upcast(x)), -1) + 1e-12); };
  const Tensor cosines = sum(upcast(a) * b, -1) / (length(a) * length(b));
  GNN_CHECK(target.shape() == cosines.shape(), kOp, "needs a target for each vector of {}, got {}",
            describe(a), describe(target));
  const Tensor apart = where(target == -1, clamp(cosines - options.margin, 0), 0);
  return reduced_loss(where(target == 1, 1 - cosines, apart), options.reduction);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletLossOptions& options) {
  const auto distance_to = [&](const Tensor& other) {
    require_paired_vectors("triplet_margin_loss", anchor, other);
    return linalg::vector_norm(upcast(anchor) - other + options.eps, options.p, -1);
  };
  return reduced_loss(clamp(distance_to(positive) - distance_to(negative) + options.margin, 0),
                      options.reduction);
}

}  // namespace gnn
