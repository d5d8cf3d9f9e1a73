#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

#include <map>

namespace gnn {

/// One round of Weisfeiler and Lehman's colour refinement: nodes get the same new colour exactly if
/// they have the same colour, and their neighbours the same multiset of colours. Colours are
/// numbered as they first appear, over all calls, so graphs can be compared. It runs on the host,
/// and what it has seen is no part of a state_dict.
class WLConv : public Module {
 public:
  /// x: integers [N], or one-hot rows [N, C];  result: int64 [N].
  Tensor forward(const Tensor& x, const EdgeIndex& edges);
  Tensor operator()(const Tensor& x, const EdgeIndex& edges) { return forward(x, edges); }

  /// [graphs, colours so far]: how often each colour of `x` occurs in each graph, as int64, or with
  /// `norm` as fp32 rows of length 1.
  Tensor histogram(const Tensor& x, const Tensor& batch = {}, bool norm = false) const;

 private:
  /// By a node's colour and then its neighbours', ascending.
  std::map<std::vector<int64_t>, int64_t> colors_;
};

}  // namespace gnn
