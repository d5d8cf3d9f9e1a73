// Each harmonic is a polynomial in x, y and z, so no angle is taken and the poles are not special.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/potentials/basis.h>

#include <numbers>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "layers/src/potentials/parts.h"

namespace gnn {

using namespace detail;

Tensor spherical_harmonics(const Tensor& vectors, int64_t max_degree,
                           const SphericalHarmonicsOptions& options) {
  constexpr int64_t kMaxDegree = 32;
  GNN_CHECK(
      vectors.defined() && vectors.is_floating() && vectors.dim() > 0 && vectors.size(-1) == 3,
      "spherical_harmonics", "needs floating vectors [..., 3], got {}", describe(vectors));
  GNN_CHECK(max_degree >= 0 && max_degree <= kMaxDegree, "spherical_harmonics",
            "max_degree must be from 0 to {}, got {}", kMaxDegree, max_degree);
  Tensor given = upcast(vectors);
  if (options.normalize) given = directions_of(given, lengths_of(given));
  const std::vector<Tensor> axes = unbind(given, -1);
  const Tensor &x = axes[0], &y = axes[1], &z = axes[2];
  const Tensor squared_length = x * x + y * y + z * z;

  std::vector<Tensor> harmonics((max_degree + 1) * (max_degree + 1));
  // From order ±m of degree m, the recurrence of Legendre's functions gives the higher degrees.
  const auto fill_degrees = [&](int64_t order, const Tensor& first) {
    const auto m = static_cast<double>(order);
    const auto factor = [m](double l) { return std::sqrt((4 * l * l - 1) / (l * l - m * m)); };
    Tensor before, last = first;
    for (int64_t degree = std::abs(order);; ++degree) {
      harmonics[degree * degree + degree + order] = last;
      if (degree == max_degree) return;
      const auto l = static_cast<double>(degree);
      Tensor next = z * last;
      if (before.defined()) next -= squared_length * before / factor(l);
      before = std::exchange(last, next * factor(l + 1));
    }
  };
  double norm = 0.5 * std::numbers::inv_sqrtpi;
  fill_degrees(0, z * 0 + norm);
  norm *= std::numbers::sqrt2;
  // The parts of (x + iy)ᵐ.
  Tensor real = x, imaginary = y;
  for (int64_t m = 1; m <= max_degree; ++m) {
    if (m > 1) imaginary = std::exchange(real, real * x - imaginary * y) * y + imaginary * x;
    norm *= std::sqrt(1 + 0.5 / static_cast<double>(m));
    fill_degrees(m, real * norm);
    fill_degrees(-m, imaginary * norm);
  }
  return stack(harmonics, -1);
}

}  // namespace gnn
