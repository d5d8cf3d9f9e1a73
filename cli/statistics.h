#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace gnn::cli {

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

inline double average(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Of the sample; 0 for one value.
inline double standard_deviation(const std::vector<double>& values) {
  const double middle = average(values);
  double squares = 0;
  for (const double value : values) squares += (value - middle) * (value - middle);
  return std::sqrt(squares / std::max(1.0, static_cast<double>(values.size()) - 1));
}

}  // namespace gnn::cli
