#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/linalg/geometry.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/linalg/distance_kernel.h"
#include "gnn/src/ops/matmul/matrix_shapes.h"

namespace gnn {

using namespace detail;

namespace {

void require_floating_pair(std::string_view op, const Tensor& a, const Tensor& b) {
  require_same_device(op, a, b);
  GNN_CHECK(a.is_floating() && b.is_floating(), op, "needs floating tensors, got {} and {}",
            describe(a), describe(b));
}

/// For batches of one shape, in fp32 or float64.
Tensor euclidean_distances(const Tensor& a, const Tensor& b) {
  const Shape batch = batch_shape(a);
  const Tensor points = contiguous(a), others = contiguous(transposed(b));
  const Tensor out = empty(with_matrix_shape(batch, a.size(-2), b.size(-2)), a.dtype(), a.device());
  if (out.numel() > 0) {
    run(a.device(), DistanceKernel{address(points), address(others), address(out), a.dtype(),
                                   element_count(batch), a.size(-2), b.size(-2), a.size(-1)});
  }
  // The two terms cancel for close points, so they are taken in float64, from one of the points.
  const auto gradient = [](const Tensor& own, const Tensor& other, bool is_second) {
    return [first = Saved(own), second = Saved(other), is_second](const Tensor& grad,
                                                                  const Tensor& distances) {
      const Tensor is_zero = distances == 0;
      const Tensor shares =
          where(is_zero, 0, grad.to(DType::Float64) / where(is_zero, 1, distances));
      const Tensor factors = is_second ? transposed(shares) : shares;
      if (factors.numel() == 0) return first.get() * 0;
      const Tensor origin = first.get().detach().slice(-2, 0, 1).to(DType::Float64);
      return (first.get() - origin) * sum(factors, -1, true) -
             matmul(factors, second.get() - origin);
    };
  };
  return record("cdist", out, {{a, gradient(a, b, false)}, {b, gradient(b, a, true)}});
}

Tensor upcast_normalized(const Tensor& x, double p, int dim, double eps) {
  const Tensor wide = upcast(x);
  return wide / clamp(linalg::vector_norm(wide, p, dim, true), eps);
}

}  // namespace

Tensor cross(const Tensor& a, const Tensor& b, int dim) {
  require_floating_pair("cross", a, b);
  dim = wrap_dim("cross", dim, a.dim());
  GNN_CHECK(a.dim() == b.dim() && a.size(dim) == 3 && b.size(dim) == 3 &&
                broadcast_shapes(a.shape(), b.shape()),
            "cross", "{} and {} must broadcast, and have 3 elements along dimension {}",
            describe(a), describe(b), dim);
  // With the three components first, each product is over contiguous elements.
  const auto components = [dim](const Tensor& x) {
    return unbind(upcast(x).transpose(0, dim).contiguous());
  };
  const std::vector<Tensor> u = components(a), v = components(b);
  return stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]})
      .transpose(0, dim)
      .to(promote_types(a.dtype(), b.dtype()));
}

Tensor cdist(const Tensor& a, const Tensor& b, double p) {
  require_floating_pair("cdist", a, b);
  const std::optional<Shape> batch = broadcast_shapes(batch_shape(a), batch_shape(b));
  if (!batch || a.dim() < 2 || b.dim() < 2 || a.size(-1) != b.size(-1)) {
    fail("cdist", "needs [..., P, M] and [..., R, M] whose batches broadcast, got {} and {}",
         describe(a), describe(b));
  }
  GNN_CHECK(p >= 0, "cdist", "p must not be negative, got {}", p);
  const DType dtype = promote_types(a.dtype(), b.dtype());
  const auto points = [&](const Tensor& x) {
    return x.to(accumulator_of(dtype)).expand(with_matrix_shape(*batch, x.size(-2), x.size(-1)));
  };
  const Tensor distances =
      p == 2 ? euclidean_distances(points(a), points(b))
             : linalg::vector_norm(points(a).unsqueeze(-2) - points(b).unsqueeze(-3), p, -1);
  return precision_settings().autocast ? distances : distances.to(dtype);
}

Tensor normalize(const Tensor& x, double p, int dim, double eps) {
  require_floating("normalize", x);
  return upcast_normalized(x, p, wrap_dim("normalize", dim, x.dim()), eps).to(x.dtype());
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, int dim, double eps) {
  constexpr std::string_view kOp = "cosine_similarity";
  require_floating_pair(kOp, a, b);
  const std::optional<Shape> shape = broadcast_shapes(a.shape(), b.shape());
  if (!shape) fail(kOp, "the shapes of {} and {} do not broadcast", describe(a), describe(b));
  dim = wrap_dim(kOp, dim, static_cast<int>(shape->size()));
  const Tensor cosines = sum(upcast_normalized(a.expand(*shape), 2, dim, eps) *
                                 upcast_normalized(b.expand(*shape), 2, dim, eps),
                             dim);
  return precision_settings().autocast ? cosines : cosines.to(promote_types(a.dtype(), b.dtype()));
}

}  // namespace gnn
