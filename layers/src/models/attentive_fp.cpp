#include <gnn/core/require.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/global_pool.h>
#include <gnn/models/attentive_fp.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/in_place.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>

#include "layers/src/message/edge_watch.h"

namespace gnn {
namespace {

constexpr std::string_view kAttentiveFPOp = "AttentiveFP";
constexpr double kAttentionSlope = 0.01;
constexpr LinearOptions kGateLinear = {.bias = false, .weight_initializer = WeightInit::Glorot};

GATOptions attention_with(double dropout) {
  return {.negative_slope = kAttentionSlope, .dropout = dropout, .add_self_loops = false};
}

}  // namespace

AttentiveFP::GATEConv::GATEConv(int64_t channels, int64_t edge_dim, double dropout)
    : att_l(add_parameter("att_l", glorot_init({1, channels}))),
      att_r(add_parameter("att_r", glorot_init({1, channels}))),
      bias(add_parameter("bias", zeros({channels}))),
      lin1(add<Linear>("lin1", channels + edge_dim, channels, kGateLinear)),
      lin2(add<Linear>("lin2", channels, channels, kGateLinear)),
      edge_dim_(require_positive(kAttentiveFPOp, "edge_dim", edge_dim)),
      dropout_(require_fraction(kAttentiveFPOp, "dropout", dropout)) {}

Tensor AttentiveFP::GATEConv::forward(const Tensor& x, const EdgeIndex& edges,
                                      const Tensor& edge_attr) const {
  const Tensor bonds = require_edge_features(kAttentiveFPOp, edges, edge_attr, edge_dim_);
  const Tensor own = linear(x, att_r);
  const Tensor scores = edge_update(edges, [&](const Edges& e) {
    return linear(leaky_relu(lin1(concat({e.source(x), e.edge(bonds)}))), att_l) + e.target(own);
  });
  const AttentionTerms terms{
      .values = lin2(x).unsqueeze(1), .of_edges = scores, .negative_slope = kAttentionSlope};
  return add_into(attend(edges, terms, {.dropout = dropout_}).out.squeeze(1), bias);
}

AttentiveFP::AttentiveFP(int64_t in_channels, int64_t hidden_channels, int64_t out_channels,
                         int64_t edge_dim, int64_t num_layers, int64_t num_timesteps,
                         const Options& options)
    : lin1(add<Linear>("lin1", in_channels, hidden_channels)),
      gate_conv(add<GATEConv>("gate_conv", hidden_channels, edge_dim, options.dropout)),
      gru(add<GRUCell>("gru", hidden_channels, hidden_channels)),
      mol_conv(add<GATConv>("mol_conv", hidden_channels, hidden_channels,
                            attention_with(options.dropout))),
      mol_gru(add<GRUCell>("mol_gru", hidden_channels, hidden_channels)),
      lin2(add<Linear>("lin2", hidden_channels, out_channels)),
      num_timesteps_(num_timesteps),
      dropout_(options.dropout) {
  require(num_timesteps >= 0, kAttentiveFPOp, "num_timesteps must not be negative, got {}",
          num_timesteps);
  for (int64_t i = 0; i + 1 < require_positive(kAttentiveFPOp, "num_layers", num_layers); ++i) {
    atom_convs.push_back(&add<GATConv>("atom_convs." + std::to_string(i), hidden_channels,
                                       hidden_channels, attention_with(dropout_)));
    atom_grus.push_back(
        &add<GRUCell>("atom_grus." + std::to_string(i), hidden_channels, hidden_channels));
  }
}

Tensor AttentiveFP::forward(const Features& x, const EdgeIndex& edges, const Tensor& edge_attr,
                            const Tensor& batch, std::optional<int64_t> size) const {
  require_rows(kAttentiveFPOp, x, edges.num_nodes(), lin1.in_channels());
  const auto update = [&](const GRUCell& cell, const Tensor& heard, const Tensor& state) {
    return relu(cell(dropout(elu(heard), dropout_, training()), state));
  };
  Tensor atoms = leaky_relu(lin1(x));
  atoms = update(gru, gate_conv.forward(atoms, edges, edge_attr), atoms);
  for (size_t i = 0; i < atom_convs.size(); ++i)
    atoms = update(*atom_grus[i], atom_convs[i]->forward(atoms, edges), atoms);

  Tensor molecules = relu(global_add_pool(atoms, batch, size));
  const Tensor ids = arange(atoms.size(0), atoms.device());
  const EdgeIndex members(stack({ids, batch.defined() ? batch.to(DType::Int64) : zeros_like(ids)}),
                          atoms.size(0), molecules.size(0));
  const detail::UnwatchedGuard of_members;
  for (int64_t step = 0; step < num_timesteps_; ++step)
    molecules = update(mol_gru, mol_conv.forward({atoms, molecules}, members), molecules);
  return lin2(dropout(molecules, dropout_, training()));
}

}  // namespace gnn
