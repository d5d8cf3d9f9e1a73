#pragma once

#include <gnn/layers/hetero_linear.h>
#include <gnn/layers/message_passing.h>

namespace gnn {

struct HGTConvOptions {
  /// Must divide out_channels.
  int64_t heads = 1;
};

/// Hu et al.'s heterogeneous graph transformer. For each head, over the edges j -> i of all types
/// r:
///
///     m_i = sum_j softmax_j(p_r q_i · (k_j K_r) / sqrt(d)) v_j V_r
///     x'_i = a out_lin(gelu(m_i)) + (1 - a) x_i,   a = sigmoid(skip)
///
/// The skip is left out where the widths differ. A type that no relation of the metadata leads to
/// has m_i = v_i. Each type of the result is [N, out].
class HGTConv : public MessagePassing, public Callable<HGTConv> {
 public:
  using Options = HGTConvOptions;
  HGTConv(const TypeChannels& in_channels, int64_t out_channels, const Metadata& metadata,
          const Options& options = {});

  TensorDict forward(const TensorDict& x, const EdgeIndexDict& edges) const;

 private:
  Metadata metadata_;
  int64_t heads_, width_;

 public:
  HeteroDictLinear &kqv_lin, &out_lin;
  /// Head h of relation r has the matrix h * relations + r.
  HeteroLinear &k_rel, &v_rel;

 private:
  std::map<std::string, Parameter> skip_;
  std::vector<Parameter> p_rel_;
};

}  // namespace gnn
