#include <gnn/layers/conv/film_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include "../typed.h"

namespace gnn {

using namespace conv;

FiLMConv::FiLMConv(const ChannelPair& in_channels, int64_t out_channels, const Options& options)
    : MessagePassing(one_aggregation("FiLMConv", options.aggr, options.flow)),
      in_channels_(in_channels),
      act_(options.act) {
  const auto film = [&](bool bias) -> FeatureLayerPtr {
    if (options.nn) return options.nn();
    return std::make_shared<Linear>(in_channels.receivers, 2 * out_channels, LinearOptions{bias});
  };
  for (int64_t r = 0; r < require_positive("FiLMConv", "num_relations", options.num_relations);
       ++r) {
    lins.push_back(&add<Linear>("lins." + std::to_string(r), in_channels.senders, out_channels,
                                {.bias = false}));
    films.push_back(&adopt("films." + std::to_string(r), film(true)));
  }
  lin_skip = &add<Linear>("lin_skip", in_channels.receivers, out_channels, {.bias = false});
  film_skip = &adopt("film_skip", film(false));
}

EdgeIndex FiLMConv::by_relation(const EdgeIndex& edges, const Tensor& edge_type) const {
  const int64_t relations = std::ssize(lins);
  if (relations == 1 && !edge_type.defined()) return edges;
  require_edge_types("FiLMConv", edges, edge_type);
  require(edge_type.dim() == 1 && is_integer(edge_type.dtype()) &&
              all((edge_type >= 0) & (edge_type < relations)).item<bool>(),
          "FiLMConv", "the types of edges must be integers in [0, {}), as num_relations says",
          relations);
  return {edges.to_tensor() * relations + edge_type.to(DType::Int64),
          edges.num_sources() * relations, edges.num_targets() * relations};
}

Tensor FiLMConv::forward(const FeaturePair& x, const EdgeIndex& edges,
                         const Tensor& edge_type) const {
  require_pair("FiLMConv", x, oriented(edges), in_channels_, Receivers::Needed);
  const Tensor own = lin_skip->forward(x.receivers), skip = film_skip->forward(x.receivers);
  const int64_t out = own.size(1);
  require(skip.size(1) == 2 * out, "FiLMConv", "nn must give {} features, got {}", 2 * out,
          skip.size(1));
  const auto of_all = [](const std::vector<FeatureLayer*>& maps, const Features& rows) {
    std::vector<Tensor> parts;
    parts.reserve(maps.size());
    for (const FeatureLayer* map : maps) parts.push_back(map->forward(rows));
    return parts.size() == 1 ? parts.front() : flatten(stack(parts, 1), 0, 1);
  };
  const Tensor sent = of_all(lins, x.senders);
  const std::vector<Tensor> film = split(of_all(films, x.receivers), out, 1);
  const Tensor received = propagate(by_relation(edges, edge_type), [&](const Edges& e) {
    return act_(e.source(sent) * e.target(film[1]) + e.target(film[0]));
  });
  return act_(own * skip.slice(1, out, 2 * out) + skip.slice(1, 0, out)) +
         sum(received.reshape({own.size(0), std::ssize(lins), out}), 1).to(own.dtype());
}

}  // namespace gnn
