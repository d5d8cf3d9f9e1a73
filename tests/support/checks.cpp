#include "tests/support/checks.h"

#include <gnn/backprop/grad.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

namespace gnn::test {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;

constexpr int64_t kProbes = 24;

double dot(const Array& a, const Array& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

using Scalar = std::function<double(const Arrays&)>;

/// The central difference of `function` at `point`, as one input moves along `direction`.
double difference_along(const Scalar& function, Arrays point, size_t input, const Array& direction,
                        double step) {
  const Array middle = point[input];
  const auto at = [&](double distance) {
    for (int64_t i = 0; i < middle.size(); ++i)
      point[input][i] = middle[i] + distance * direction[i];
    return function(point);
  };
  return (at(step) - at(-step)) / (2 * step);
}

/// All of a small gradient's positions. Of a large one, that of its largest element and some more.
Indices positions_to_probe(const Array& gradient, Cases& cases) {
  if (gradient.size() <= kProbes) {
    Indices all(gradient.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  Indices positions = cases.indices(kProbes, gradient.size());
  const auto magnitude = [](double value) { return std::abs(value); };
  positions.push_back(std::ranges::max_element(gradient.values, {}, magnitude) -
                      gradient.values.begin());
  return positions;
}

/// One input's gradient, and what the reference gives at some of its positions.
struct ProbedGradient {
  Array actual;
  std::map<int64_t, double> expected = {};
  double largest_expected = 0;
};

// `gradients` against central differences of `function`. `noise` is the differences' own error.
// Bounds come from the differences alone, so that a wrong gradient cannot widen its own.
AssertionResult matches_differences(const Tensors& gradients, const Scalar& function,
                                    const Arrays& point, double step, double allowed, double noise,
                                    int order) {
  const auto failure = [&](size_t input) {
    return AssertionFailure() << "derivative " << order << " for input " << input;
  };
  Cases cases(7);
  std::vector<ProbedGradient> probed;
  double largest_of_all = 0;
  for (size_t input = 0; input < point.size(); ++input) {
    auto& [actual, expected, largest] =
        probed.emplace_back(ProbedGradient{Array(gradients[input])});
    if (actual.shape != point[input].shape) {
      return failure(input) << " has shape " << to_string(actual.shape);
    }
    for (int64_t i = 0; i < actual.size(); ++i) {
      if (!std::isfinite(actual[i]))
        return failure(input) << ", element " << i << ": " << actual[i];
    }
    for (const int64_t i : positions_to_probe(actual, cases)) {
      Array unit(actual.shape);
      unit[i] = 1;
      expected[i] = difference_along(function, point, input, unit, step);
      if (!std::isfinite(expected[i])) return failure(input) << ": the reference's is not finite";
      largest = std::max(largest, std::abs(expected[i]));
    }
    largest_of_all = std::max(largest_of_all, largest);
  }
  for (size_t input = 0; input < point.size(); ++input) {
    const auto& [actual, expected, largest] = probed[input];
    // Second derivatives that cancel are judged by the size of the others.
    const double bound = allowed * (order == 1 ? largest : largest_of_all) + noise;
    for (const auto& [i, value] : expected) {
      if (std::abs(actual[i] - value) <= bound) continue;
      return failure(input) << ", element " << i << ": " << actual[i] << ", expected " << value;
    }
    if (actual.size() <= kProbes) continue;
    // One direction through all elements finds a wrong one that no probe met.
    Array direction(actual.shape);
    for (double& value : direction.values)
      value = cases.integer(0, 1) == 0 ? cases.real(-1, -0.5) : cases.real(0.5, 1);
    const double along = difference_along(function, point, input, direction, step);
    if (!(std::abs(dot(actual, direction) - along) <= bound * std::sqrt(actual.size()))) {
      return failure(input) << ", along a random direction: " << dot(actual, direction)
                            << ", expected " << along;
    }
  }
  return AssertionSuccess();
}

}  // namespace

double largest_finite(const Array& array) {
  double largest = 0;
  for (const double value : array.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

double tolerance(DType dtype) {
  if (dtype == DType::Float16) return 2e-3;
  if (dtype == DType::BFloat16) return 1.6e-2;
  if (dtype == DType::Float64) return 1e-12;
  return dtype == DType::Float32 ? 1e-5 : 0;
}

AssertionResult is_close(const Tensor& actual, const Array& expected, double allowed) {
  if (actual.shape() != expected.shape) {
    return AssertionFailure() << "shape " << to_string(actual.shape()) << ", expected "
                              << to_string(expected.shape);
  }
  const Array values(actual);
  const double bound =
      (allowed < 0 ? tolerance(actual.dtype()) : allowed) * largest_finite(expected);
  for (int64_t i = 0; i < values.size(); ++i) {
    const bool both_nan = std::isnan(values[i]) && std::isnan(expected[i]);
    if (values[i] != expected[i] && !both_nan && !(std::abs(values[i] - expected[i]) <= bound)) {
      return AssertionFailure() << "element " << i << " of " << to_string(expected.shape) << " is "
                                << values[i] << ", expected " << expected[i] << " within " << bound;
    }
  }
  return AssertionSuccess();
}

AssertionResult has_values(const Tensor& actual, const std::vector<double>& expected) {
  return is_close(actual.reshape({actual.numel()}), Array({std::ssize(expected)}, expected), 0);
}

AssertionResult has_same_bits(const Tensor& a, const Tensor& b) {
  const Tensor left = a.to(Device::cpu()).contiguous();
  const Tensor right = b.to(Device::cpu()).contiguous();
  if (a.shape() == b.shape() && a.dtype() == b.dtype() &&
      (a.numel() == 0 ||
       std::memcmp(left.raw_data(), right.raw_data(), a.numel() * size_of(a.dtype())) == 0)) {
    return AssertionSuccess();
  }
  return AssertionFailure() << "the tensors differ: " << is_close(a, Array(b), 0).message();
}

AssertionResult is_refused(const std::function<void()>& action,
                           const std::vector<std::string>& words) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string& word : words) {
      if (std::string_view(error.what()).find(word) == std::string_view::npos) {
        return AssertionFailure() << "'" << word << "' is not in: " << error.what();
      }
    }
    return AssertionSuccess();
  }
  return AssertionFailure() << "nothing was thrown";
}

Tensors result_and_gradients(const Op& op, const Tensors& inputs) {
  Tensors leaves;
  for (const Tensor& input : inputs) leaves.push_back(input.detach().requires_grad_());
  const Tensor result = op(leaves);
  const Tensor seed = Cases(3).array(result.shape()).to_tensor(result.dtype(), result.device());
  Tensors all = grad({result}, leaves, {.seeds = {seed}});
  all.insert(all.begin(), result);
  return all;
}

AssertionResult agrees(const Op& op, const Reference& reference, const Tensors& inputs,
                       const Agreement& agreement) {
  Tensors leaves;
  Arrays point;
  double allowed = 0;
  for (const Tensor& input : inputs) {
    leaves.push_back(input.detach().requires_grad_());
    point.emplace_back(input);
    allowed = std::max(allowed, tolerance(input.dtype()));
  }
  const Tensor result = op(leaves);
  allowed = std::max(allowed, tolerance(result.dtype())) * agreement.roundings;
  AssertionResult verdict = is_close(result, reference(point), allowed);
  if (!verdict || agreement.order == 0) return verdict;

  Cases cases(3);
  const Tensor seed = cases.array(result.shape()).to_tensor(result.dtype(), result.device());
  const Scalar projected = [&, weights = Array(seed)](const Arrays& at) {
    return dot(reference(at), weights);
  };
  // Without create_graph first, since fused ops take another path with it.
  verdict = matches_differences(grad({result}, leaves, {.seeds = {seed}, .retain_graph = true}),
                                projected, point, 1e-5, allowed, 1e-7, 1);
  if (!verdict || agreement.order == 1) return verdict;

  const Tensors first = grad({result}, leaves, {.seeds = {seed}, .create_graph = true});
  verdict = matches_differences(first, projected, point, 1e-5, 2 * allowed, 1e-7, 1);
  if (!verdict) return verdict;
  // The Hessian times a direction. The zero term keeps a constant gradient differentiable.
  Arrays directions;
  Tensor along = upcast(sum(leaves[0] * 0));
  for (const Tensor& gradient : first) {
    const Tensor direction =
        cases.array(gradient.shape()).to_tensor(gradient.dtype(), gradient.device());
    directions.emplace_back(direction);
    along = along + sum(upcast(gradient) * direction);
  }
  constexpr double kStep = 2e-4;
  const Scalar derivative = [&](const Arrays& at) {
    Arrays above = at;
    Arrays below = at;
    for (size_t input = 0; input < at.size(); ++input) {
      for (int64_t i = 0; i < at[input].size(); ++i) {
        above[input][i] += kStep * directions[input][i];
        below[input][i] -= kStep * directions[input][i];
      }
    }
    return (projected(above) - projected(below)) / (2 * kStep);
  };
  return matches_differences(grad({along}, leaves), derivative, point, kStep, 4 * allowed, 2e-5, 2);
}

}  // namespace gnn::test
