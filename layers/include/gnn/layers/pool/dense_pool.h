#pragma once

#include <gnn/layers/mlp.h>

namespace gnn {

// Pooling of padded graphs into K soft clusters. With S = softmax(s) over the clusters:
//
//     X' = Sᵀ X,    A' = Sᵀ A S
//
// x: [B, N, F];  adj: [B, N, N];  s: [B, N, K];  mask: [B, N], false for padding, optional. For one
// graph they may leave out B. They compute in fp32 or float64, and so are A' [B, K, K] and the
// losses, which you add to your own. X' [B, K, F] has the type of x. A graph with no edge or no
// node gives zeros where PyG divides by zero.

struct DiffPooled {
  Tensor x, adj;
  Tensor link_loss;  ///< |A - S Sᵀ|, over the whole batch
  Tensor ent_loss;   ///< the mean entropy of the rows of S
};

struct DiffPoolOptions {
  /// Divides the link loss by the number of elements of A.
  bool normalize = true;
};

/// Ying et al.'s DiffPool.
DiffPooled dense_diff_pool(const Tensor& x, const Tensor& adj, const Tensor& s,
                           const Tensor& mask = {}, const DiffPoolOptions& options = {});

struct MinCutPooled {
  Tensor x;
  Tensor adj;          ///< with no loops, and normalised symmetrically
  Tensor mincut_loss;  ///< -tr(Sᵀ A S) / tr(Sᵀ D S)
  Tensor ortho_loss;   ///< |Sᵀ S / |Sᵀ S| - I / sqrt(K)|
};

struct MinCutPoolOptions {
  /// The softmax's temperature.
  double temp = 1;
};

/// Bianchi, Grattarola and Alippi's MinCut pooling. The losses are means over the graphs.
MinCutPooled dense_mincut_pool(const Tensor& x, const Tensor& adj, const Tensor& s,
                               const Tensor& mask = {}, const MinCutPoolOptions& options = {});

struct DMoNPooled {
  Tensor s;              ///< S
  Tensor x;              ///< selu(Sᵀ X)
  Tensor adj;            ///< as in MinCutPooled
  Tensor spectral_loss;  ///< minus the modularity: -tr(Sᵀ (A - d dᵀ / 2m) S) / 2m
  Tensor ortho_loss;     ///< as in MinCutPooled
  Tensor cluster_loss;   ///< sqrt(K) / n |Sᵀ 1| - 1, for a graph of n nodes
};

struct DMoNPoolingOptions {
  /// Of s.
  double dropout = 0;
};

/// Tsitsulin et al.'s modularity pooling, with s = mlp(x). The losses are means over the graphs.
/// PyG's cluster loss divides each graph's term by the size of every graph in the batch; here it is
/// divided by its own, as in the paper.
class DMoNPooling : public Module, public Callable<DMoNPooling> {
 public:
  using Options = DMoNPoolingOptions;
  /// `channels` are the widths of the linear layers before the last, which gives `k`.
  DMoNPooling(std::vector<int64_t> channels, int64_t k, const Options& options = {});
  DMoNPooling(int64_t channels, int64_t k, const Options& options = {})
      : DMoNPooling(std::vector{channels}, k, options) {}

  DMoNPooled forward(const Tensor& x, const Tensor& adj, const Tensor& mask = {}) const;

  MLP& mlp;

 private:
  double dropout_;
};

}  // namespace gnn
