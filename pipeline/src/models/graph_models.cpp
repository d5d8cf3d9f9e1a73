#include "pipeline/src/models/graph_models.h"

#include <fmt/core.h>
#include <gnn/layers/conv/gat_conv.h>
#include <gnn/layers/conv/gatv2_conv.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/gin_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/layers/graph_layer.h>
#include <gnn/layers/mlp.h>
#include <gnn/ops/activations.h>

#include <gnn/pipeline/settings.h>

namespace gnn::pipeline {
namespace {

/// The last batch may be one graph of one node.
const BatchNormOptions kNorm = {.allow_single_element = true};

GraphLayer make_conv(const std::string& name, int64_t in, int64_t out, int64_t edge_width) {
  if (name == "gcn") return std::make_shared<GCNConv>(in, out);
  if (name == "sage") return std::make_shared<SAGEConv>(in, out);
  if (name == "gat") return std::make_shared<GATConv>(in, out);
  if (name == "gatv2") return std::make_shared<GATv2Conv>(in, out);
  const auto network = mlp({in, out, out}, {.norm = {}});
  if (name == "gin") return std::make_shared<GINConv>(network);
  if (name != "gine") {
    throw UsageError(fmt::format(
        "{} is a model for one graph; for many, take gin, gine, gcn, sage, gat or gatv2", name));
  }
  if (edge_width == 0) throw UsageError("gine needs edge features, and there are none; take gin");
  return std::make_shared<GINEConv>(network, GINOptions{.edge_dim = edge_width});
}

struct GraphBody : NodeModel {
  GraphBody(const std::string& name, int64_t layers, int64_t in, int64_t hidden, int64_t edge_width)
      : edge_values(name == "gine"  ? &Data::edge_attr
                    : name == "gcn" ? &Data::edge_weight
                                    : nullptr) {
    for (int64_t i = 0; i < layers; ++i) {
      convs.push_back(make_conv(name, i == 0 ? in : hidden, hidden, edge_width));
      adopt(fmt::format("convs.{}", i), convs.back().module());
      norms.push_back(&add<BatchNorm>(fmt::format("norms.{}", i), hidden, kNorm));
    }
  }

  Tensor forward(const Data& data) const override {
    const Tensor values = edge_values != nullptr ? data.*edge_values : Tensor();
    Tensor h = data.x;
    for (size_t i = 0; i < convs.size(); ++i)
      h = relu((*norms[i])(convs[i](h, data.edge_index, values)));
    return h;
  }

  Tensor Data::*edge_values;
  std::vector<GraphLayer> convs;
  std::vector<const BatchNorm*> norms;
};

}  // namespace

std::unique_ptr<NodeModel> graph_body(const Architecture& architecture, int64_t in,
                                      int64_t edge_width) {
  return std::make_unique<GraphBody>(architecture.name, architecture.layers, in,
                                     architecture.hidden, edge_width);
}

}  // namespace gnn::pipeline
