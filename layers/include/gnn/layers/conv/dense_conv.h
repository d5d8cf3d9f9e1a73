#pragma once

#include <gnn/layers/linear.h>
#include <gnn/sparse/reduce.h>

namespace gnn {

// Layers on padded graphs, which have gradients for the adjacency too.
//
// x: [B, N, in];  adj: [B, N, N], of any floating type, or [1, N, N] for all;  mask: [B, N], false
// for padding, optional;  result: [B, N, out]. For one graph, the inputs may leave out B.

struct DenseSAGEConvOptions {
  /// Scales each result to length 1.
  bool normalize = false;
  bool bias = true;
};

/// SAGEConv:  X' = lin_rel(A X / max(A 1, 1)) + lin_root(X).
class DenseSAGEConv : public Module, public Callable<DenseSAGEConv> {
 public:
  using Options = DenseSAGEConvOptions;
  DenseSAGEConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Tensor& x, const Tensor& adj, const Tensor& mask = {}) const;

  Linear& lin_rel;
  Linear& lin_root;

 private:
  bool normalizes_;
};

struct DenseGraphConvOptions {
  /// "add", "mean" or "max".
  std::string aggr = "add";
  bool bias = true;
};

/// GraphConv:  X' = lin_rel(A X) + lin_root(X).
///
/// As in PyG, node i takes the sum or the mean over row i of A, but the maximum over column i.
class DenseGraphConv : public Module, public Callable<DenseGraphConv> {
 public:
  using Options = DenseGraphConvOptions;
  DenseGraphConv(int64_t in_channels, int64_t out_channels, const Options& options = {});

  Tensor forward(const Tensor& x, const Tensor& adj, const Tensor& mask = {}) const;

  Linear& lin_rel;
  Linear& lin_root;

 private:
  Reduce aggr_;
};

}  // namespace gnn
