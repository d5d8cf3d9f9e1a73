#include "pipeline/src/models/edge_sage.h"

#include <fmt/core.h>
#include <gnn/layers/linear.h>
#include <gnn/layers/message_passing.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>

namespace gnn::pipeline {
namespace {

/// What the edges of one direction add to a node.
struct MeanOfNeighbors : MessagePassing {
  MeanOfNeighbors(int64_t in, int64_t out, int64_t edge_channels, Flow direction)
      : MessagePassing({.aggr = Reduce::Mean, .flow = direction}),
        lin(add<Linear>("lin", in, out)) {
    if (edge_channels == 0) return;
    lin_source = &add<Linear>("lin_source", in, edge_channels);
    lin_message = &add<Linear>("lin_message", edge_channels, out);
  }

  Tensor forward(const Tensor& h, const Data& data) const {
    Tensor out = lin(propagate(data.edge_index, [&](const Edges& e) { return e.source(h); }));
    if (lin_source == nullptr) return out;
    const Tensor sent = (*lin_source)(h);
    const auto message = [&](const Edges& e) {
      return relu(e.source(sent) + e.edge(data.edge_attr));
    };
    return out + (*lin_message)(propagate(data.edge_index, message));
  }

  const Linear& lin;
  const Linear *lin_source = nullptr, *lin_message = nullptr;
};

struct EdgeSage : NodeModel {
  struct Layer {
    const Linear* root;
    const MeanOfNeighbors *incoming, *outgoing;
  };

  EdgeSage(const Architecture& architecture, int64_t in, int64_t out)
      : rate(architecture.dropout),
        first(architecture.first_root ? &add<Linear>("lin_in", in, architecture.hidden) : nullptr),
        last(add<Linear>("lin_out", architecture.hidden, out)) {
    const int64_t hidden = architecture.hidden;
    for (int64_t i = 0; i < architecture.layers; ++i) {
      const bool has_root = i > 0 || architecture.first_root;
      const auto name = [&](const char* part) { return fmt::format("convs.{}.{}", i, part); };
      const auto mean = [&](const char* part, Flow direction) {
        return &add<MeanOfNeighbors>(name(part), has_root ? hidden : in, hidden,
                                     i == 0 ? architecture.edge_channels : 0, direction);
      };
      layers.push_back(
          {has_root ? &add<Linear>(name("root"), hidden, hidden) : nullptr,
           mean("incoming", Flow::SourceToTarget),
           architecture.both_directions ? mean("outgoing", Flow::TargetToSource) : nullptr});
    }
  }

  Tensor forward(const Data& data) const override {
    Tensor h = first != nullptr ? relu((*first)(data.x)) : Tensor(data.x);
    for (const auto& [root, incoming, outgoing] : layers) {
      Tensor next = incoming->forward(h, data);
      if (outgoing != nullptr) next = next + outgoing->forward(h, data);
      if (root != nullptr) next = next + (*root)(h);
      h = dropout(relu(std::move(next)), rate, training());
    }
    return last(h);
  }

  double rate;
  const Linear* first;
  const Linear& last;
  std::vector<Layer> layers;
};

}  // namespace

std::unique_ptr<NodeModel> edge_sage(const Architecture& architecture, int64_t in, int64_t out) {
  return std::make_unique<EdgeSage>(architecture, in, out);
}

}  // namespace gnn::pipeline
