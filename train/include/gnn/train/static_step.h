#pragma once

#include <gnn/train/trainer.h>

namespace gnn {

namespace detail {
class CapturedGraph;
}

/// A Trainer's step that does the same work on the same tensors every time, as in full-batch
/// training. On a GPU the first call runs as usual, and later ones replay one CUDA graph.
///
/// A replay does not call `loss`. It sees changes made in place, to features, weights or masks, and
/// a new learning rate, but not a variable that now names another tensor. So `loss` must keep any
/// state of its own with `copy_`, not with `=` or `+=`. A step that cannot be captured, because it
/// reads a value on the host or has gradient hooks for instance, says why once and runs as usual.
/// With several ranks, no step is captured.
class StaticStep {
 public:
  /// The trainer, and whatever `loss` refers to, must outlive the step.
  StaticStep(Trainer& trainer, LossFunction loss);
  ~StaticStep();

  /// The same update and result as `trainer.step(loss)`.
  Tensor operator()();
  bool is_captured() const { return graph_ != nullptr; }

 private:
  void capture();

  Trainer& trainer_;
  LossFunction loss_function_;
  /// The last eager step's loss, or the one that replays write.
  Tensor loss_;
  /// The gradients that replays write.
  std::vector<std::pair<Parameter, Tensor>> gradients_;
  uint64_t prepared_layout_ = 0;
  bool can_capture_;
  std::unique_ptr<detail::CapturedGraph> graph_;
};

}  // namespace gnn
