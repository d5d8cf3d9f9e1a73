#include <gnn/gnn.h>
#include <gnn/layers/pair_messages.h>
#include <gnn/potentials/basis.h>

#include <numbers>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

using std::numbers::pi;

GNN_SUITE_ON_ALL_TARGETS(Bases);

TEST_P(Bases, RadialFunctionsFollowTheirFormulas) {
  struct Row {
    const char* name;
    Op op;
    int64_t count;
    double (*formula)(double d, double k);
  };
  const Row rows[] = {
      {"gaussian", [](const Tensors& x) { return gaussian_basis(x[0], 0.5, 2.5, 5); }, 5,
       [](double d, double k) { return std::exp(-2 * std::pow(d - 0.5 - k / 2, 2)); }},
      {"bessel", [](const Tensors& x) { return bessel_basis(x[0], 2.5, 3); }, 3,
       [](double d, double k) {
         const double rate = (k + 1) * pi / 2.5;
         return std::sqrt(0.8) * (d == 0 ? rate : std::sin(rate * d) / d);
       }},
      {"cosine", [](const Tensors& x) { return cosine_cutoff(x[0], 2.5).unsqueeze(1); }, 1,
       [](double d, double) { return d < 2.5 ? (1 + std::cos(pi * d / 2.5)) / 2 : 0; }},
      {"polynomial", [](const Tensors& x) { return polynomial_cutoff(x[0], 2.5).unsqueeze(1); }, 1,
       [](double d, double) {
         const double x = d / 2.5;
         return x < 1 ? 1 - std::pow(x, 6) * (28 - 48 * x + 21 * x * x) : 0;
       }}};
  for (const Row& row : rows) {
    const auto reference = [&](const Arrays& x) {
      Array out({x[0].size(), row.count});
      for (int64_t i = 0; i < out.size(); ++i)
        out[i] = row.formula(x[0][i / row.count], static_cast<double>(i % row.count));
      return out;
    };
    const Tensor d = floats({0, 0.125, 0.375, 1, 2.25, 3, 40});
    EXPECT_TRUE(agrees(row.op, reference, {d})) << row.name;
    EXPECT_EQ(row.op({floats({})}).shape(), (Shape{0, row.count})) << row.name;
    const NoFusionGuard no_fusion;
    EXPECT_TRUE(is_close(row.op({d}), reference({Array(d)}))) << row.name;
  }
}

/// From the angles, with the standard library's Legendre functions.
Array harmonics_by_angles(const Array& vectors, int degree, bool normalize) {
  Array out({vectors.rows(), (degree + 1) * (degree + 1)});
  for (int64_t i = 0; i < vectors.rows(); ++i) {
    const double across = std::hypot(vectors(i, 0), vectors(i, 1));
    const double theta = std::atan2(across, vectors(i, 2));
    const double phi = std::atan2(vectors(i, 1), vectors(i, 0));
    const double length = normalize ? 1 : std::hypot(across, vectors(i, 2));
    for (int l = 0; l <= degree; ++l) {
      for (int m = -l; m <= l; ++m) {
        const double turn = m < 0 ? std::sin(-m * phi) : std::cos(m * phi);
        const double factor = m == 0 ? 1 : std::numbers::sqrt2 * (m % 2 == 0 ? 1 : -1);
        out(i, l * l + l + m) =
            factor * std::sph_legendre(l, std::abs(m), theta) * turn * std::pow(length, l);
      }
    }
  }
  return out;
}

TEST_P(Bases, SphericalHarmonicsAreThoseOfTheAngles) {
  Cases cases;
  const Tensor vectors = random({2, 3}, cases, 0.3, 1) * floats({1, -1, 1});
  for (const bool normalize : {true, false}) {
    EXPECT_TRUE(agrees([&](const Tensors& x) { return spherical_harmonics(x[0], 2, {normalize}); },
                       [&](const Arrays& x) { return harmonics_by_angles(x[0], 2, normalize); },
                       {vectors}));
  }
  const Tensor with_pole = cat({vectors, floats({0, 0, -2}).unsqueeze(0)});
  EXPECT_TRUE(
      is_close(spherical_harmonics(with_pole, 8), harmonics_by_angles(Array(with_pole), 8, true)));
  const Tensors at_zero = result_and_gradients(
      [](const Tensors& x) { return spherical_harmonics(x[0], 1); }, {floats({0, 0, 0})});
  EXPECT_TRUE(is_close(at_zero[0], Array({4}, {0.5 * std::numbers::inv_sqrtpi, 0, 0, 0})));
  EXPECT_TRUE(has_values(at_zero[1], {0, 0, 0}));
}

TEST_P(Bases, PairsSendBothWays) {
  const Indices from = {0, 2, 1, 3, 0}, to = {1, 1, 1, 0, 1};
  const EdgeIndex pairs(stack({indices(from), indices(to)}), 5);
  const auto op = [&](const Tensors& x) {
    return propagate_pairs(pairs, [&](const Edges& e) {
      const Message weights = tanh(e.edge(x[1]));
      return PairMessages{weights * e.source(x[0]), -weights * e.target(x[0])};
    });
  };
  const auto reference = [&](const Arrays& x) {
    Array out({5, 2});
    for (int64_t i = 0; i < x[1].size(); ++i) {
      out(to[i / 2], i % 2) += std::tanh(x[1][i]) * x[0](from[i / 2], i % 2);
      out(from[i / 2], i % 2) -= std::tanh(x[1][i]) * x[0](to[i / 2], i % 2);
    }
    return out;
  };
  Cases cases;
  const Tensors inputs = {random({5, 2}, cases), random({5, 2}, cases)};
  EXPECT_TRUE(agrees(op, reference, inputs));
  const NoFusionGuard no_fusion;
  EXPECT_TRUE(agrees(op, reference, inputs, {.order = 0}));
}

// SchNet spends much of its time here, so fp32 has a kernel of its own on the CPU.
TEST(Softplus, KeepsItsDigitsInBothTails) {
  const Tensor x = arange(-40.0, 12.0, 0.0999);
  const std::vector<double> given = x.to_vector<double>();
  const std::vector<double> actual = softplus(x, 2, 10).to_vector<double>();
  for (size_t i = 0; i < given.size(); ++i) {
    const double expected = given[i] > 5 ? given[i] : std::log1p(std::exp(2 * given[i])) / 2;
    EXPECT_NEAR(actual[i], expected, 4e-7 * expected) << given[i];
  }
  EXPECT_TRUE(is_close(softplus(tensor({-INFINITY, INFINITY, NAN, -1e30F}), 1, INFINITY),
                       Array({4}, {0, INFINITY, NAN, 0})));
}

TEST(BasisErrors, RefuseBadArguments) {
  const Tensor d = ones({2});
  EXPECT_REFUSED(gaussian_basis(d, 0, 5, 1), "gaussian_basis", "centres");
  EXPECT_REFUSED(gaussian_basis(arange(2), 0, 5, 4), "gaussian_basis", "int64");
  EXPECT_REFUSED(bessel_basis(d, 0, 4), "bessel_basis", "cutoff");
  EXPECT_REFUSED(cosine_cutoff(d, NAN), "cosine_cutoff", "cutoff");
  EXPECT_REFUSED(polynomial_cutoff(d, 5, 1), "polynomial_cutoff", "p must");
  EXPECT_REFUSED(spherical_harmonics(d, 2), "spherical_harmonics", "[..., 3]");
  EXPECT_REFUSED(spherical_harmonics(ones({3}), 33), "spherical_harmonics", "max_degree");
  EXPECT_TRUE(std::isnan(cosine_cutoff(full({}, NAN), 5).item()));
}

}  // namespace
}  // namespace gnn::test
