#include <gnn/gnn.h>

#include <cmath>

#include "layers/src/norm/standardize.h"
#include "tests/support/devices.h"

namespace gnn::test {
namespace {

GNN_SUITE_ON_ALL_TARGETS(Standardize);

constexpr double kNormEps = 1e-3;

/// `group(row, column)` numbers the elements that share their moments.
template <class Group>
Array standardized(const Arrays& in, const Group& group, bool eps_outside) {
  const Array& x = in[0];
  const int64_t width = x.width();
  std::vector<double> count(x.size()), mean(x.size()), squares(x.size());
  const auto each = [&](const auto& body) {
    for (int64_t i = 0; i < x.size(); ++i) body(i, group(i / width, i % width));
  };
  each([&](int64_t, int64_t g) { ++count[g]; });
  each([&](int64_t i, int64_t g) { mean[g] += x[i] / count[g]; });
  each([&](int64_t i, int64_t g) { squares[g] += (x[i] - mean[g]) * (x[i] - mean[g]) / count[g]; });
  Array out(x.shape);
  each([&](int64_t i, int64_t g) {
    const double spread =
        eps_outside ? std::sqrt(squares[g]) + kNormEps : std::sqrt(squares[g] + kNormEps);
    out[i] = (x[i] - mean[g]) / spread * in[1][i % width] + in[2][i % width];
  });
  return out;
}

TEST_P(Standardize, AgreesAlongEveryAxisOverManyBlocks) {
  Cases cases;
  for (const Shape& shape : {Shape{6, 5}, Shape{5, 136}, Shape{530, 20}}) {
    const Tensors inputs = {random(shape, cases, 1, 3), random({shape[1]}, cases),
                            random({shape[1]}, cases)};
    const Indices graph = cases.skewed_indices(shape[0], 4);
    const auto check = [&](const auto& op, const auto& group, bool eps_outside) {
      return agrees(
          [&](auto& in) {
            return op(in[0], detail::Affine{in[1], in[2], kNormEps});
          },
          [&](auto& in) { return standardized(in, group, eps_outside); }, inputs,
          {.order = shape[0] * shape[1] < 100 ? 2 : 1});
    };
    const auto of_batch = [](const Tensor& x, const detail::Affine& affine) {
      return detail::standardize_batch(x, detail::batch_moments(x, false), affine, nullptr, {});
    };
    const auto of_graphs = [](const Tensor& batch) {
      return [batch](const Tensor& x, const detail::Affine& affine) {
        return detail::standardize_graphs(x, batch, affine);
      };
    };
    EXPECT_TRUE(check(
        of_batch, [](int64_t, int64_t column) { return column; }, false))
        << shape[0];
    EXPECT_TRUE(check(
        detail::standardize_rows, [](int64_t row, int64_t) { return row; }, false))
        << shape[0];
    EXPECT_TRUE(check(
        of_graphs(indices(graph)), [&](int64_t row, int64_t) { return graph[row]; }, false))
        << shape[0];
    EXPECT_TRUE(check(
        of_graphs({}), [](int64_t, int64_t) { return 0; }, true))
        << shape[0];
  }
}

TEST_P(Standardize, TakesTwoKernelsADirectionAtMost) {
  if (dtype() == DType::Float64) GTEST_SKIP() << "norms in float64 are composed of plain ops";
  Cases cases;
  const Tensor x = random({9, 4}, cases).requires_grad_(), seed = random({9, 4}, cases);
  for (const Norm& choice : {Norm("batch_norm"), Norm("layer_norm"),
                             Norm(LayerNormOptions{.mode = LayerNormMode::Node})}) {
    const FeatureLayerPtr norm = choice.make(4);
    norm->to(device());
    const ProfileGuard profile;
    grad(norm->forward(x), x, {.seeds = {seed}});
    int64_t kernels[2] = {};
    for (const ProfileRow& row : profile.rows()) kernels[row.path.empty() ? 0 : 1] += row.calls;
    EXPECT_LE(kernels[0], 2);
    EXPECT_LE(kernels[1], 2);
  }
}

TEST(LayerNorms, NeedTheirModeNamed) {
  EXPECT_REFUSED(LayerNorm(4), "LayerNormMode::Node", "torch.nn.LayerNorm", "LayerNormMode::Graph",
                 "PyG");
}

}  // namespace
}  // namespace gnn::test
