// Each function is written once, for a Message. A tensor passes through it as one.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/potentials/basis.h>

#include <numbers>

#include "layers/internal/row_messages.h"
#include "layers/src/message/message_node.h"

namespace gnn {
namespace {

using namespace detail;

constexpr int64_t kMostBasisFunctions = 1 << 16;

/// 1 where `x` is above the bound, and else 0.
Message is_above(const Message& x, double bound) {
  return transformed(x, [bound]<class Value>(const Value& v) {
    if constexpr (std::is_same_v<Value, Tensor>) {
      return (v > bound).to(v.dtype());
    } else {
      return expr::map(functor::Less(), expr::constant(bound, v->width), v);
    }
  });
}

/// The smaller of the two. NaN stays.
Message at_most(const Message& x, double bound) {
  return transformed(x, [bound]<class Value>(const Value& v) {
    if constexpr (std::is_same_v<Value, Tensor>) {
      return where(v > bound, bound, v);
    } else {
      const Value limit = expr::constant(bound, v->width);
      return expr::map(functor::Where(), expr::map(functor::Less(), limit, v), limit, v);
    }
  });
}

/// explain() then shows `result` as name(distances).
Message shown_as(const char* name, const Message& distances, const Message& result) {
  const MessageNode& node = node_of(result);
  if (!node.can_grow()) return result;
  return node.with(named(node.value, name, {node_of(distances).value})).wrapped();
}

Message upcast_distances(std::string_view op, const Message& distances) {
  GNN_CHECK(is_floating(distances.dtype()), op, "needs floating distances, got {}",
            to_string(distances.dtype()));
  return distances.to(accumulator_of(distances.dtype()));
}

Message in_units_of_cutoff(std::string_view op, const Message& distances, double cutoff) {
  GNN_CHECK(cutoff > 0 && std::isfinite(cutoff), op,
            "the cutoff must be positive and finite, got {}", cutoff);
  return upcast_distances(op, distances) / cutoff;
}

/// first + k · step for each k below `count`, on all edges.
Message evenly_spaced(const Message& like, double first, double step, int64_t count) {
  const Tensor numbers = arange(count, node_of(like).device).to(like.dtype());
  return shared_message(numbers * step + first);
}

template <class Function>
Tensor as_message(std::string_view op, const Tensor& distances, const Function& function) {
  require_floating(op, distances);
  const Message result = function(Message(upcast(distances).reshape({distances.numel()})));
  Shape shape = distances.shape();
  shape.insert(shape.end(), result.shape().begin(), result.shape().end());
  return Tensor(result).reshape(shape);
}

}  // namespace

Message gaussian_basis(const Message& distances, double start, double stop, int64_t count) {
  GNN_CHECK(
      count >= 2 && count <= kMostBasisFunctions && start < stop && std::isfinite(stop - start),
      "gaussian_basis", "needs 2 to {} centres and a finite start < stop, got {} from {} to {}",
      kMostBasisFunctions, count, start, stop);
  // Far below this, a vectorised exp falls back to one element at a time.
  constexpr double kLargestExponent = 40;
  constexpr double kStep = 1 / std::numbers::sqrt2;
  const double scale = kStep * static_cast<double>(count - 1) / (stop - start);
  const Message scaled = (upcast_distances("gaussian_basis", distances) - start) * scale;
  const Message apart = scaled.unsqueeze(-1) - evenly_spaced(scaled, 0, kStep, count);
  return shown_as("gaussian_basis", distances, exp(-at_most(square(apart), kLargestExponent)));
}

Message bessel_basis(const Message& distances, double cutoff, int64_t count) {
  GNN_CHECK(count >= 1 && count <= kMostBasisFunctions, "bessel_basis",
            "needs 1 to {} functions, got {}", kMostBasisFunctions, count);
  const Message x = in_units_of_cutoff("bessel_basis", distances, cutoff);
  const Message frequencies = evenly_spaced(x, std::numbers::pi, std::numbers::pi, count);
  const Message angle = x.unsqueeze(-1) * frequencies;
  // Near 0, the derivatives of sin(a) / a cancel, and its series takes over.
  const Message is_large = is_above(square(angle), 0.25), is_small = 1 - is_large;
  const Message squares = square(angle) * is_small, large = angle + is_small * 2;
  Message series = 1 - squares / (12 * 13);
  for (int n = 10; n >= 2; n -= 2) series = 1 - series * squares / (n * (n + 1));
  const Message ratio = series * is_small + sin(large) / large * is_large;
  return shown_as("bessel_basis", distances,
                  ratio * frequencies * (std::sqrt(2 / cutoff) / cutoff));
}

Message cosine_cutoff(const Message& distances, double cutoff) {
  const Message x = in_units_of_cutoff("cosine_cutoff", distances, cutoff);
  // As a squared sine it keeps its digits near the cutoff, and is exactly 0 from there on.
  return shown_as("cosine_cutoff", distances,
                  square(sin((1 - at_most(x, 1)) * (std::numbers::pi / 2))));
}

Message polynomial_cutoff(const Message& distances, double cutoff, int64_t p) {
  GNN_CHECK(p >= 2 && p <= 48, "polynomial_cutoff", "p must be from 2 to 48, got {}", p);
  const Message x = at_most(in_units_of_cutoff("polynomial_cutoff", distances, cutoff), 1);
  // It equals (1 − x)³ Σ (k + 1)(k + 2)/2 · xᵏ over k < p, in which nothing cancels.
  const auto coefficient = [](int64_t k) { return static_cast<double>((k + 1) * (k + 2)) / 2; };
  Message total = x * coefficient(p - 1) + coefficient(p - 2);
  for (int64_t k = p - 3; k >= 0; --k) total = total * x + coefficient(k);
  const Message rest = 1 - x;
  return shown_as("polynomial_cutoff", distances, total * square(rest) * rest);
}

Tensor gaussian_basis(const Tensor& distances, double start, double stop, int64_t count) {
  return as_message("gaussian_basis", distances,
                    [&](const Message& d) { return gaussian_basis(d, start, stop, count); });
}

Tensor bessel_basis(const Tensor& distances, double cutoff, int64_t count) {
  return as_message("bessel_basis", distances,
                    [&](const Message& d) { return bessel_basis(d, cutoff, count); });
}

Tensor cosine_cutoff(const Tensor& distances, double cutoff) {
  return as_message("cosine_cutoff", distances,
                    [&](const Message& d) { return cosine_cutoff(d, cutoff); });
}

Tensor polynomial_cutoff(const Tensor& distances, double cutoff, int64_t p) {
  return as_message("polynomial_cutoff", distances,
                    [&](const Message& d) { return polynomial_cutoff(d, cutoff, p); });
}

}  // namespace gnn
