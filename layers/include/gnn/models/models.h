#pragma once

#include <gnn/layers/conv/attention.h>
#include <gnn/layers/conv/edge_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/gin_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/models/basic_gnn.h>

// The models of torch_geometric.nn.models. The second argument holds the options of every layer:
//
//     gnn::models::GAT model({.in_channels = 13, .hidden_channels = 18, .num_layers = 3},
//                            {.heads = 2});
namespace gnn::models {

class GCN : public BasicGNN {
 public:
  explicit GCN(const BasicGNNOptions& options, const GCNConvOptions& conv = {});
};

class GraphSAGE : public BasicGNN {
 public:
  explicit GraphSAGE(const BasicGNNOptions& options, const SAGEConvOptions& conv = {});
};

/// Each layer's nn is MLP({in, out, out}), with the model's activation and norm.
class GIN : public BasicGNN {
 public:
  explicit GIN(const BasicGNNOptions& options, const GINOptions& conv = {});
};

/// With `concat` the heads share `hidden_channels`; a layer that gives `out_channels` averages
/// them. The model's dropout is that of the attention weights too. `v2` takes GATv2Conv.
class GAT : public BasicGNN {
 public:
  explicit GAT(const BasicGNNOptions& options, const GATOptions& conv = {}, bool v2 = false);
};

/// Each layer's nn is MLP({2 * in, out, out}), with the model's activation and norm.
class EdgeCNN : public BasicGNN {
 public:
  explicit EdgeCNN(const BasicGNNOptions& options, const EdgeConvOptions& conv = {});
};

}  // namespace gnn::models
