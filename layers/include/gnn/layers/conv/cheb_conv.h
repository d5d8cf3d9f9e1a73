#pragma once

#include <gnn/core/operand.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>
#include <gnn/sparse/laplacian.h>

namespace gnn {

struct ChebConvOptions {
  LaplacianNorm normalization = LaplacianNorm::Sym;
  bool bias = true;
  Flow flow = Flow::SourceToTarget;
  Aggregation aggr = Reduce::Sum;
};

/// Defferrard, Bresson and Vandergheynst's spectral convolution. With L' = 2 L / lambda_max - I:
///
///     X' = sum_k lins[k](Z_k) + b;    Z_0 = X,  Z_1 = L' X,  Z_k = 2 L' Z_k-1 - Z_k-2
///
/// x: [N, in];  edge_weight: [E], optional;  result: [N, out].
class ChebConv : public MessagePassing {
 public:
  using Options = ChebConvOptions;
  /// `terms` is PyG's K.
  ChebConv(int64_t in_channels, int64_t out_channels, int64_t terms, const Options& options = {});

  /// `lambda_max` is one number, or a tensor with one for each graph of `batch`. By default it is
  /// twice the Laplacian's largest entry.
  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight = {},
                 const Tensor& batch = {}, const std::optional<Operand>& lambda_max = {}) const;
  Tensor operator()(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_weight = {},
                    const Tensor& batch = {}, const std::optional<Operand>& lambda_max = {}) const {
    return forward(x, edges, edge_weight, batch, lambda_max);
  }

  std::vector<Linear*> lins;
  Parameter bias;  ///< [out], or undefined

 private:
  LaplacianNorm normalization_;
};

}  // namespace gnn
