#pragma once

// Reductions of a list of doubles. An empty list gives what an empty group should.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gnn::test {

using List = std::vector<double>;
using Fold = double (*)(const List&);

namespace fold {

inline double sum(const List& x) { return std::accumulate(x.begin(), x.end(), 0.0); }
inline double mean(const List& x) { return x.empty() ? 0 : sum(x) / static_cast<double>(x.size()); }
inline double max(const List& x) { return x.empty() ? 0 : *std::max_element(x.begin(), x.end()); }
inline double min(const List& x) { return x.empty() ? 0 : *std::min_element(x.begin(), x.end()); }

inline double product(const List& x) {
  return std::accumulate(x.begin(), x.end(), 1.0, std::multiplies());
}

inline double variance(const List& x) {
  const double middle = mean(x);
  List squares = x;
  for (double& value : squares) value = (value - middle) * (value - middle);
  return mean(squares);
}

inline double sample_variance(const List& x) {
  const auto count = static_cast<double>(x.size());
  return count < 2 ? 0 : variance(x) * count / (count - 1);
}

inline double sample_deviation(const List& x) { return std::sqrt(sample_variance(x)); }

inline double logsumexp(const List& x) {
  List powers = x;
  for (double& value : powers) value = std::exp(value);
  return x.empty() ? 0 : std::log(sum(powers));
}

}  // namespace fold
}  // namespace gnn::test
