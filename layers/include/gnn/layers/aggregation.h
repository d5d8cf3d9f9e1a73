#pragma once

#include <gnn/layers/message.h>
#include <gnn/nn/module.h>
#include <gnn/sparse/reduce.h>

#include <concepts>
#include <optional>

namespace gnn {

class AggregationModule;

/// How the messages that reach a node are combined. A node that gets none has 0, or 1 for "mul".
///
///     .aggr = "max"      .aggr = {"mean", "std"}      .aggr = gnn::Aggregation::softmax(0.1)
///     .aggr = std::make_shared<gnn::Set2Set>(64, 3)
///
/// The names are PyG's: "sum" or "add", "mean", "max", "min", "mul", "var", "std", "softmax",
/// "median" and "powermean". As there, "var" is the population's, and "std" is 0 where that is at
/// most 1e-5. The results of several are concatenated along the last dimension.
class Aggregation {
 public:
  enum class Kind { Sum, Mean, Max, Min, Prod, Var, Std, Softmax, Median, PowerMean, Module };
  struct Part {
    Kind kind;
    double t = 1;                                    ///< for Softmax
    std::shared_ptr<AggregationModule> module = {};  ///< null if a kernel does it
  };

  Aggregation(Reduce reduce = Reduce::Sum);
  Aggregation(Kind kind);
  Aggregation(const std::string& name);
  Aggregation(const char* name) : Aggregation(std::string(name)) {}
  /// Layers that are given the same module share its parameters.
  template <std::derived_from<AggregationModule> Aggr>
  Aggregation(const std::shared_ptr<Aggr>& module) : parts_{part_for(module)} {}
  Aggregation(const std::vector<Aggregation>& several);
  Aggregation(std::initializer_list<Aggregation> several)
      : Aggregation(std::vector<Aggregation>(several)) {}

  /// The sum of softmax(t · m) · m over a node's messages m, feature by feature.
  static Aggregation softmax(double t = 1);

  const std::vector<Part>& parts() const { return parts_; }
  int64_t count() const { return std::ssize(parts_); }
  /// Whether it is one sum or mean, and so commutes with a matrix product.
  bool is_linear() const { return count() == 1 && parts_[0].kind <= Kind::Mean; }
  /// The width of the result, for messages of this width. kDeferred stays so.
  int64_t out_channels(int64_t in_channels) const;
  /// Its modules, by the names that they have in a layer.
  std::vector<std::pair<std::string, std::shared_ptr<AggregationModule>>> named_modules() const;

 private:
  static Part part_for(const std::shared_ptr<AggregationModule>& module);

  std::vector<Part> parts_;
};

/// "sum", or "mean and std".
std::string to_string(const Aggregation& aggregation);

/// PyG's `Aggregation`: a module that a layer takes as `aggr`, and that also pools the rows of each
/// graph. A new one defines `aggregate`.
class AggregationModule : public Module {
 public:
  /// x: [N, ...];  index: [N], each row's group, in any order, or undefined for one group;
  /// result: [dim_size, ...]. By default `dim_size` is the largest of `index`, plus 1.
  Tensor forward(const Tensor& x, const Tensor& index = {},
                 std::optional<int64_t> dim_size = {}) const;
  Tensor operator()(const Tensor& x, const Tensor& index = {},
                    std::optional<int64_t> dim_size = {}) const {
    return forward(x, index, dim_size);
  }

  /// A row for each target of `e`, from the messages that reach it. What it computes with the ops
  /// of message.h and `reduce` is fused. `Tensor(m)` stores them, and `e.index().target()` then has
  /// each row's group.
  virtual Tensor aggregate(const Edges& e, const Message& m) const = 0;
  /// The width of the result, for messages of this width.
  virtual int64_t out_channels(int64_t in_channels) const { return in_channels; }
  /// If it has no state and does just what this does, a layer takes this in its place.
  virtual std::optional<Aggregation> built_in() const { return std::nullopt; }

 protected:
  /// Aggregates another message over the same edges. The result has the message's type, under
  /// autocast too.
  static Tensor reduce(const Edges& e, const Message& m, const Aggregation& how = Reduce::Sum);
};

}  // namespace gnn
