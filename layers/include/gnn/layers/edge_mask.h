#pragma once

// Reaching into the layers of a model, edge by edge. Both hold for the calling thread alone.
//
// A layer may add and remove self-loops, and reverse, reorder or drop edges. One that passes
// messages along any other edge, as after a pooling, throws.

#include <gnn/sparse/edge_index.h>

#include <functional>

namespace gnn {

namespace detail {
struct EdgeWatch;
}

/// For a scope, `propagate` and `attend` multiply each message by its edge's element of `mask`,
/// which is floating [E] and gets a gradient. Self-loops that a layer sets keep the factor 1.
class EdgeMaskGuard {
 public:
  EdgeMaskGuard(const EdgeIndex& edges, const Tensor& mask);

  /// Whether any message has been masked so far.
  bool was_used() const;

 private:
  std::shared_ptr<detail::EdgeWatch> watch_;
};

/// Runs `forward`, and returns [E, heads] for each `attend` and each Edges::softmax in it.
std::vector<Tensor> record_attention(const EdgeIndex& edges, const std::function<void()>& forward);

}  // namespace gnn
