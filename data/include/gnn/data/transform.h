#pragma once

#include <gnn/data/batch.h>

#include <functional>

namespace gnn {

/// A function from a graph to a graph, which leaves its input as it is. Any such function converts
/// to one, and a named transform derives from it and hands its function to the constructor.
///
///     const gnn::Compose prepare({gnn::NormalizeScale(), gnn::SamplePoints(1024)});
///
/// A random one draws as any op does, with `rand` and the like. In a loader, those draws follow the
/// loader's seed, and several workers may call the function at once.
class Transform {
 public:
  /// Changes nothing.
  Transform() = default;
  template <class Function>
  requires(!std::derived_from<Function, Transform> && std::is_invocable_r_v<Data, Function&, Data>)
      Transform(Function function)
      : function_(std::move(function)) {}
  bool defined() const { return function_ != nullptr; }

  [[nodiscard]] Data operator()(Data graph) const;
  /// Transforms each graph by itself.
  [[nodiscard]] Batch operator()(const Batch& graphs) const;

 private:
  std::function<Data(Data)> function_;
};

/// One transform after another.
struct Compose : Transform {
  explicit Compose(std::vector<Transform> transforms);
};

}  // namespace gnn
