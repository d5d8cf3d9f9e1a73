#pragma once

#include <gnn/layers/bipartite.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct SAGEConvOptions {
  /// One or several.
  Aggregation aggr = Reduce::Mean;
  /// Scales each row of the result to length 1.
  bool normalize = false;
  bool root_weight = true;
  /// Sends relu(lin(x_j)) in place of x_j.
  bool project = false;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
};

/// Hamilton, Ying and Leskovec's GraphSAGE:  x'_i = lin_l(aggr_j x_j) + lin_r(x_i).
///
/// x: [N, in], or a pair; it may be sparse with a sum, a mean or `project`;  result: [N, out].
class SAGEConv : public MessagePassing, public Callable<SAGEConv> {
 public:
  using Options = SAGEConvOptions;
  SAGEConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const FeaturePair& x, const EdgeIndex& edges) const;

  bool normalizes() const { return normalize_; }

  Linear* const lin;  ///< null without `project`
  Linear& lin_l;
  Linear* const lin_r;  ///< null without `root_weight`

 private:
  ChannelPair in_channels_;
  bool normalize_;
};

}  // namespace gnn
