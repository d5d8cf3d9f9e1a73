#include <gnn/core/guards.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>

#include <cmath>
#include <numeric>

#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Linalg);

Array identity(int64_t size) {
  Array out({size, size});
  for (int64_t i = 0; i < size; ++i) out(i, i) = 1;
  return out;
}

// Gauss-Jordan with no pivoting, for the well-conditioned matrices below.
Array inverted(Array a) {
  Array out = identity(a.rows());
  for (int64_t pivot = 0; pivot < a.rows(); ++pivot) {
    for (int64_t row = 0; row < a.rows(); ++row) {
      const double factor = (a(row, pivot) - (row == pivot ? 1 : 0)) / a(pivot, pivot);
      for (Array* side : {&a, &out}) {
        for (int64_t i = 0; i < a.rows(); ++i) (*side)(row, i) -= factor * (*side)(pivot, i);
      }
    }
  }
  return out;
}

// Jacobi's rotations. Row 0 has the eigenvalues, ascending; the eigenvectors' squares stand below.
Array spectrum(Array a) {
  const int64_t n = a.rows();
  Array vectors = identity(n);
  for (int64_t turn = 0; turn < 8 * n * n; ++turn) {
    const int64_t p = turn / n % n;
    const int64_t q = turn % n;
    if (p >= q) continue;
    const double angle = std::atan(2 * a(p, q) / (a(q, q) - a(p, p))) / 2;
    Array rotation = identity(n);
    rotation(p, p) = rotation(q, q) = std::cos(angle);
    rotation(p, q) = std::sin(angle);
    rotation(q, p) = -std::sin(angle);
    a = product(transposed(rotation), product(a, rotation));
    vectors = product(vectors, rotation);
  }
  Indices order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t i) { return a(i, i); });
  Array out({n + 1, n});
  for (int64_t j = 0; j < n; ++j) {
    out(0, j) = a(order[j], order[j]);
    for (int64_t i = 0; i < n; ++i) out(i + 1, j) = std::pow(vectors(i, order[j]), 2);
  }
  return out;
}

Array well_conditioned(int64_t rows, int64_t columns, Cases& cases) {
  Array a = cases.array({rows, columns}, -0.4, 0.4);
  for (int64_t i = 0; i < std::min(rows, columns); ++i) a(i, i) += static_cast<double>(i + 1);
  return a;
}

TEST_P(Linalg, InversesAgreeToTheSecondDerivative) {
  Cases cases;
  const Tensor a = make(well_conditioned(3, 3, cases));
  EXPECT_TRUE(agrees([](auto& in) { return linalg::inv(in[0]); },
                     [](auto& in) { return inverted(in[0]); }, {a}));
  EXPECT_TRUE(agrees([](auto& in) { return linalg::solve(in[0], in[1]); },
                     [](auto& in) { return product(inverted(in[0]), in[1]); },
                     {a, random({3, 2}, cases)}));
  const auto left_inverse = [](const Array& tall) {
    return product(inverted(product(transposed(tall), tall)), transposed(tall));
  };
  const Tensor tall = make(well_conditioned(4, 2, cases));
  EXPECT_TRUE(agrees([](auto& in) { return linalg::pinv(in[0]); },
                     [&](auto& in) { return left_inverse(in[0]); }, {tall}));
  EXPECT_TRUE(agrees([](auto& in) { return linalg::pinv(in[0].t()).t(); },
                     [&](auto& in) { return left_inverse(in[0]); }, {tall}));
}

TEST_P(Linalg, TakesBatchesAndNamesWhatItCannotInvert) {
  const Tensor diagonal = floats({2, 0, 0, 4}).reshape({2, 2});
  const Tensor flat = ones({2, 2}, dtype(), device());
  EXPECT_TRUE(
      has_values(linalg::solve(stack({diagonal, 2 * diagonal}), floats({4, 4})), {2, 1, 1, 0.5}));
  EXPECT_TRUE(is_close(linalg::pinv(flat), Array({2, 2}, {0.25, 0.25, 0.25, 0.25})));
  EXPECT_REFUSED(linalg::inv(stack({diagonal, flat})), "inv", "matrix 1", "singular");
  EXPECT_REFUSED(linalg::eigh(flat * NAN), "eigh", "NaN");
  EXPECT_REFUSED(linalg::solve(diagonal, floats({1, 2, 3})), "solve", "[2, 2]", "[3]");
}

// Squares, since a vector's sign is free.
TEST_P(Linalg, EighAgreesToTheSecondDerivative) {
  Cases cases;
  const auto op = [](const Tensors& in) {
    const Tensor wide = in[0].to(DType::Float32);
    const auto [values, vectors] = linalg::eigh(wide + wide.t());
    return cat({values.unsqueeze(0), square(vectors)});
  };
  const auto reference = [](const Arrays& in) {
    Array symmetric = transposed(in[0]);
    for (int64_t i = 0; i < symmetric.size(); ++i) symmetric[i] += in[0][i];
    return spectrum(symmetric);
  };
  EXPECT_TRUE(agrees(op, reference, {make(well_conditioned(3, 3, cases))}));
}

TEST_P(Linalg, SvdAgreesToTheSecondDerivative) {
  Cases cases;
  const auto ascending = [](const Tensor& values, const Tensor& vectors) {
    const Tensor table = square(cat({values.unsqueeze(0), vectors}));
    return stack({table.select(1, 1), table.select(1, 0)}, 1);
  };
  const auto reference = [](const Arrays& in) {
    return spectrum(product(transposed(in[0]), in[0]));
  };
  const Tensor tall = make(well_conditioned(4, 2, cases));
  const auto through_vh = [&](const Tensors& in) {
    const auto [u, s, vh] = linalg::svd(in[0], false);
    return ascending(s, vh.t());
  };
  const auto through_u = [&](const Tensors& in) {
    const auto [u, s, vh] = linalg::svd(in[0].t(), false);
    return ascending(s, u);
  };
  EXPECT_TRUE(agrees(through_vh, reference, {tall}));
  EXPECT_TRUE(agrees(through_u, reference, {tall}));

  const auto [u, s, vh] = linalg::svd(tall);
  EXPECT_TRUE(is_close(eye(4), product(Array(u), transposed(Array(u))), 1e-6));
  EXPECT_TRUE(is_close(tall, product(Array(u.slice(1, 0, 2) * s), Array(vh)), 1e-6));
}

TEST_P(Linalg, NormsAndKroneckerProductsAgree) {
  Cases cases;
  for (const double order : {1.0, 2.0, 3.0}) {
    const auto reference = [&](const Arrays& in) {
      double total = 0;
      for (const double value : in[0].values) total += std::pow(std::abs(value), order);
      return Array({}, {std::pow(total, 1 / order)});
    };
    EXPECT_TRUE(agrees([&](auto& in) { return linalg::norm(in[0], order); }, reference,
                       {make(cases.distinct({5}))}));
  }
  const Tensor a = floats({3, 0, -4, 0}).reshape({2, 2});
  for (const auto& [order, norm] :
       {std::pair(1.0, 7.0), {2.0, 5.0}, {INFINITY, 4.0}, {-1.0, 0.0}}) {
    EXPECT_NEAR(linalg::norm(a, order).item(), norm, 1e-5);
  }
  EXPECT_TRUE(is_close(linalg::norm(floats({3 << 14, 0, 3 << 14, 3 << 14, 3 << 14})),
                       Array({}, {6 << 14})));

  const auto kron = [](const Arrays& in) {
    Array out({6, 6});
    for (int i = 0; i < 36; ++i) out[i] = in[0](i / 18, i % 6 / 2) * in[1](i / 6 % 3, i % 2);
    return out;
  };
  EXPECT_TRUE(agrees([](auto& in) { return linalg::kron(in[0], in[1]); }, kron,
                     {random({2, 3}, cases), random({3, 2}, cases)}));
}

TEST_P(Linalg, IgnoresAutocastAndTf32AndLeavesThemOn) {
  Cases cases;
  const Tensors inputs = {well_conditioned(4, 4, cases).to_tensor(DType::Float32, device())};
  const PrecisionSettings coarse{is_half(dtype()) ? std::optional(dtype()) : std::nullopt, true};
  const auto op = [](const Tensors& in) {
    const auto [values, vectors] = linalg::eigh(in[0]);
    const auto [u, s, vh] = linalg::svd(in[0]);
    return cat({linalg::pinv(in[0]), linalg::inv(in[0]), linalg::solve(in[0], in[0] * in[0]),
                vectors, u * s, vh,
                linalg::kron(in[0], values.slice(0, 0, 1)) * linalg::norm(in[0], 2)});
  };
  const Tensors exact = result_and_gradients(op, inputs);
  const PrecisionGuard guard(coarse);
  const Tensors guarded = result_and_gradients(op, inputs);
  EXPECT_TRUE(has_same_bits(guarded[0], exact[0]));
  EXPECT_TRUE(has_same_bits(guarded[1], exact[1]));
  EXPECT_REFUSED(linalg::inv(zeros({2, 2})), "singular");
  EXPECT_EQ(precision_settings(), coarse);
}

}  // namespace
}  // namespace gnn::test
