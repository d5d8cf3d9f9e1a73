#pragma once

#include <gnn/layers/hetero_linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct HANConvOptions {
  /// Must divide out_channels.
  int64_t heads = 1;
  double negative_slope = 0.2;
  /// Of the attention weights.
  double dropout = 0;
};

/// Wang et al.'s heterogeneous attention: graph attention within each relation r, and then
/// attention over the relations that reach a type.
///
///     z_ri = relu(sum_j softmax_j(leaky_relu(lin_src_r · h_j + lin_dst_r · h_i)) h_j),  h =
///     proj(x) x'_i = sum_r softmax_r(mean over all i of q · tanh(k_lin(z_ri))) z_ri
///
/// A type that no relation reaches has x'_i = h_i. Each type of the result is [N, out].
class HANConv : public MessagePassing, public Callable<HANConv> {
 public:
  using Options = HANConvOptions;
  HANConv(const TypeChannels& in_channels, int64_t out_channels, const Metadata& metadata,
          const Options& options = {});

  TensorDict forward(const TensorDict& x, const EdgeIndexDict& edges) const;

  struct Weighted {
    TensorDict out;
    /// For each type that is reached, the weights of its relations, in the metadata's order.
    TensorDict semantic_attention;
  };
  Weighted forward_with_attention(const TensorDict& x, const EdgeIndexDict& edges) const;

  Linear& k_lin;
  const Parameter q;  ///< [1, out]

 private:
  Weighted run(const TensorDict& x, const EdgeIndexDict& edges, bool with_weights) const;

  Metadata metadata_;
  Options options_;
  std::map<std::string, const Linear*> proj_;
  std::vector<Parameter> lin_src_, lin_dst_;
};

}  // namespace gnn
