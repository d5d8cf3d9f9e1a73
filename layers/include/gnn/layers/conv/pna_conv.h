#pragma once

#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>
#include <gnn/layers/sequential.h>

namespace gnn {

/// `deg` must be given. The first two default to the paper's.
struct PNAConvOptions {
  Aggregation aggregators = {"mean", "min", "max", "std"};
  /// Of "identity", "amplification", "attenuation", "linear" and "inverse_linear".
  std::vector<std::string> scalers = {"identity", "amplification", "attenuation"};
  /// How many nodes of the training set have each in-degree: see degree_histogram.
  Tensor deg = {};
  std::optional<int64_t> edge_dim = {};
  int64_t towers = 1;
  int64_t pre_layers = 1;
  int64_t post_layers = 1;
  /// Gives each tower its own share of the input features.
  bool divide_input = false;
  Activation act = "relu";
  Flow flow = Flow::SourceToTarget;
};

/// int64, on the CPU: how many nodes of these graphs have no incoming edge, one, two, and so on.
Tensor degree_histogram(const std::vector<EdgeIndex>& graphs);

/// Corso et al.'s principal neighbourhood aggregation. Each tower computes
///
///     post_nn([x_i, scalers(degree_i) × aggregators_j pre_nn([x_i, x_j, edge_encoder(e_ji)])])
///
/// and `lin` mixes the towers.  x: [N, in];  edge_attr: [E, edge_dim];  result: [N, out].
class PNAConv : public MessagePassing, public Callable<PNAConv> {
 public:
  using Options = PNAConvOptions;
  PNAConv(int64_t in_channels, int64_t out_channels, const Options& options);

  Tensor forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr = {}) const;

  Linear* const edge_encoder;  ///< null without `edge_dim`
  std::vector<Sequential*> pre_nns, post_nns;
  Linear& lin;

 private:
  enum class Scaler { Identity, Amplification, Attenuation, Linear, InverseLinear };
  /// [N, 1], or undefined for the identity.
  Tensor scale(Scaler scaler, const Tensor& degrees) const;

  int64_t in_channels_;
  bool divides_input_;
  std::vector<Scaler> scalers_;
  const Tensor& average_degree_;
  const Tensor& average_log_degree_;
};

}  // namespace gnn
