#pragma once

#include <string>
#include <vector>

namespace gnn::pipeline {

struct Series {
  /// Written into the page as it is.
  const char* name;
  /// For each run, a value for each epoch. Those that are not finite are left out.
  std::vector<std::vector<double>> lines;
};

enum class Axis {
  Linear,
  PowersOfTwo,  ///< the values are exponents
};

/// A legend and an inline SVG, which the report's style sheet colours.
std::string line_chart(const std::vector<Series>& all, Axis axis = Axis::Linear);

/// Predicted values against the true ones, pair by pair.
struct Parity {
  std::string title;
  std::vector<double> truth, predicted;
};

/// An inline SVG of the pairs, or of an even sample that includes the worst of them.
std::string parity_chart(const Parity& parity);

}  // namespace gnn::pipeline
