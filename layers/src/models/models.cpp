#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gatv2_conv.h>
#include <gnn/layers/mlp.h>
#include <gnn/models/models.h>

#include "layers/src/layer_checks.h"

namespace gnn::models {
namespace {

FeatureLayerPtr two_linears(int64_t in, int64_t out, const BasicGNNOptions& options) {
  return mlp({in, out, out},
             {.act = options.act, .act_first = options.act_first, .norm = options.norm});
}

GraphLayer attention_layer(int64_t in, int64_t out, const GATOptions& conv, bool v2) {
  const int64_t shares = conv.concat ? require_positive("GAT", "heads", conv.heads) : 1;
  GNN_CHECK(out % shares == 0, "GAT", "hidden_channels, {}, must be divisible by heads, {}", out,
            shares);
  if (v2) return std::make_shared<GATv2Conv>(in, out / shares, conv);
  return std::make_shared<GATConv>(in, out / shares, conv);
}

}  // namespace

GCN::GCN(const BasicGNNOptions& options, const GCNConvOptions& conv)
    : BasicGNN("GCN", options, EdgeValues::Weights, [&](int64_t in, int64_t out, bool) {
        return std::make_shared<GCNConv>(in, out, conv);
      }) {}

GraphSAGE::GraphSAGE(const BasicGNNOptions& options, const SAGEConvOptions& conv)
    : BasicGNN("GraphSAGE", options, EdgeValues::None, [&](int64_t in, int64_t out, bool) {
        return std::make_shared<SAGEConv>(in, out, conv);
      }) {}

GIN::GIN(const BasicGNNOptions& options, const GINOptions& conv)
    : BasicGNN("GIN", options, EdgeValues::None, [&](int64_t in, int64_t out, bool) {
        return std::make_shared<GINConv>(two_linears(in, out, options), conv);
      }) {}

GAT::GAT(const BasicGNNOptions& options, const GATOptions& conv, bool v2)
    : BasicGNN("GAT", options, EdgeValues::Features, [&](int64_t in, int64_t out, bool is_output) {
        GATOptions layer = conv;
        layer.concat = conv.concat && !is_output;
        layer.dropout = options.dropout;
        return attention_layer(in, out, layer, v2);
      }) {
  GNN_CHECK(conv.dropout == 0 || conv.dropout == options.dropout, "GAT",
            "the attention weights take the model's dropout; set that one");
}

EdgeCNN::EdgeCNN(const BasicGNNOptions& options, const EdgeConvOptions& conv)
    : BasicGNN("EdgeCNN", options, EdgeValues::None, [&](int64_t in, int64_t out, bool) {
        const int64_t pair = in == kDeferred ? kDeferred : 2 * in;
        return std::make_shared<EdgeConv>(two_linears(pair, out, options), conv);
      }) {}

}  // namespace gnn::models
