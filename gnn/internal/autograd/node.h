#pragma once

#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>

#include <optional>
#include <string>

#include "gnn/internal/autograd/joint_gradient.h"

namespace gnn::detail {

/// A recorded op, or a leaf, which has no inputs and collects a gradient.
struct Node {
  struct Input {
    std::shared_ptr<Node> node;
    Shape shape;
    DType dtype;
    Device device;
    decltype(Gradient::compute) compute;
    size_t position = 0;  ///< among the inputs of `joint`
  };

  static std::shared_ptr<Node> create();
  /// `result`, as that output of an op with several.
  static Tensor as_output(const std::shared_ptr<Node>& op, size_t output, const Tensor& result);
  bool is_leaf() const { return inputs.empty(); }

  std::string op;
  /// Rises with time, so a node's inputs all have lower numbers.
  uint64_t sequence = 0;
  std::vector<Input> inputs;
  /// If set, it serves for all the inputs' `compute`, which then only show that nothing was freed.
  JointGradient joint;
  size_t joint_inputs = 0;
  /// Detached, since the result itself holds this node.
  std::optional<Saved> result;
  /// For an op with several outputs, in place of `joint`. No tensor holds such a node directly:
  /// each output has a node of its own, whose one input is the op and whose `output` is its number.
  JointOutputGradient of_outputs;
  size_t outputs = 0;
  std::vector<Saved> results;
  std::optional<size_t> output;
  PrecisionSettings precision;
  /// A dropout may then take this node over.
  bool is_relu = false;
  /// Its result is the same on all ranks, and comes from the parts of all.
  bool joins_ranks = false;
  /// A leaf that is the local rows of a part, so that no other rank has a share of its gradient.
  bool holds_part = false;
  /// Set on a lookup in a leaf with a row-sparse gradient. backward() hands it the result's
  /// gradient, and makes no dense one.
  std::function<void(const Tensor&)> push_rows;

  Tensor grad;
  std::function<void()> on_grad_ready;
};

/// For a scope, this thread's backward passes tell it of each leaf whose gradient is complete,
/// after the leaf's own hook.
class LeafObserver {
 public:
  explicit LeafObserver(std::function<void(const Node&)> on_ready);
  ~LeafObserver();
  LeafObserver(const LeafObserver&) = delete;
  LeafObserver& operator=(const LeafObserver&) = delete;

  static void notify(const Node& leaf);

 private:
  std::function<void(const Node&)> on_ready_;
  const LeafObserver* previous_;
};

}  // namespace gnn::detail
