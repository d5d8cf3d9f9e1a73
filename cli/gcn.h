#pragma once

#include <gnn/data/data.h>
#include <gnn/layers/gcn_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/random.h>

namespace gnn::cli {

/// GCNConv layers between the given widths, with ReLU and dropout between them.
struct GCN : Module {
  static constexpr double kDropout = 0.5;

  GCN(const std::vector<int64_t>& widths, bool with_input_dropout)
      : drops_input(with_input_dropout) {
    for (size_t i = 1; i < widths.size(); ++i) {
      convs.push_back(&add<GCNConv>("conv" + std::to_string(i), widths[i - 1], widths[i]));
    }
  }

  Tensor forward(const Data& data) const {
    Tensor h =
        convs[0]->forward(dropout(data.x, kDropout, drops_input && training()), data.edge_index);
    for (size_t i = 1; i < convs.size(); ++i) {
      h = relu(h);
      h = convs[i]->forward(dropout(h, kDropout, training()), data.edge_index);
    }
    return h;
  }

  std::vector<const GCNConv*> convs;
  bool drops_input;
};

}  // namespace gnn::cli
