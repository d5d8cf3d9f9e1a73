#pragma once

#include <gnn/core/guards.h>
#include <gnn/nn/module.h>

namespace gnn {

namespace detail {
class CapturedGraph;
}

/// Inference that does the same work on the same tensors every time, as on one mesh or graph with
/// changing features. On a GPU the first call runs as usual, and later ones replay one CUDA graph.
/// On the CPU every call runs as usual.
///
///     gnn::StaticForward infer(model, [&] { return model(x, edges); });
///     x.copy_(features);
///     const gnn::Tensor out = infer();
///
/// A replay does not call `forward`. It sees changes made in place, to features, weights or masks,
/// and a model that has been moved or cast, but not a variable that now names another tensor or
/// graph. A pass that cannot be captured, because it builds a graph or reads a value on the host
/// for instance, says why once and runs as usual. Threads may share a model, but not this object.
class StaticForward {
 public:
  /// The model, and whatever `forward` refers to, must outlive this object.
  StaticForward(Module& model, std::function<Tensor()> forward);
  ~StaticForward();

  /// Puts the model in evaluation mode, and gives what `forward` would with no gradients, under the
  /// caller's precision settings. Later calls leave the result alone.
  Tensor operator()();
  bool is_captured() const { return graph_ != nullptr; }

 private:
  /// What a capture builds into its graph, besides the work itself.
  struct Conditions {
    PrecisionSettings precision;
    /// The memory of each parameter and buffer.
    std::vector<const void*> storages;
    /// The loads that have replaced a graph or a sparse matrix.
    uint64_t buffer_replacements = 0;

    bool operator==(const Conditions&) const = default;
  };

  Conditions conditions() const;
  Tensor run_eagerly();

  Module& model_;
  std::function<Tensor()> forward_;
  /// Of the last eager call, if it ran on a GPU and was completed.
  std::optional<Device> gpu_;
  Conditions conditions_;
  bool can_capture_ = true;
  std::unique_ptr<detail::CapturedGraph> graph_;
  /// What replays write. It lies in the graph's memory, and so must go first.
  Tensor result_;
};

}  // namespace gnn
