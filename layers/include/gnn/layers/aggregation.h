#pragma once

#include <gnn/sparse/reduce.h>

#include <cstdint>
#include <string>
#include <vector>

namespace gnn {

/// How the messages that reach a node are combined. A node that gets none has 0, or 1 for "mul".
///
///     .aggr = "max"      .aggr = {"mean", "std"}      .aggr = gnn::Aggregation::softmax(0.1)
///
/// The names are PyG's: "sum" or "add", "mean", "max", "min", "mul", "var", "std" and "softmax".
/// As there, "var" is the population's, and "std" is 0 where that is at most 1e-5. The results of
/// several are concatenated along the last dimension.
class Aggregation {
 public:
  enum class Kind { Sum, Mean, Max, Min, Prod, Var, Std, Softmax };
  struct Part {
    Kind kind;
    double t = 1;  ///< for Softmax
  };

  Aggregation(Reduce reduce = Reduce::Sum);
  Aggregation(const std::string& name);
  Aggregation(const char* name) : Aggregation(std::string(name)) {}
  Aggregation(const std::vector<Aggregation>& several);
  Aggregation(std::initializer_list<Aggregation> several)
      : Aggregation(std::vector<Aggregation>(several)) {}

  /// The sum of softmax(t · m) · m over a node's messages m, feature by feature.
  static Aggregation softmax(double t = 1);

  const std::vector<Part>& parts() const { return parts_; }
  int64_t count() const { return std::ssize(parts_); }
  /// Whether it is one sum or mean, and so commutes with a matrix product.
  bool is_linear() const { return count() == 1 && parts_[0].kind <= Kind::Mean; }

 private:
  std::vector<Part> parts_;
};

/// "sum", or "mean and std".
std::string to_string(const Aggregation& aggregation);

}  // namespace gnn
