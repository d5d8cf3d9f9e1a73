#include <gnn/layers/conv/hgt_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <cmath>
#include <set>

#include "heads.h"
#include "typed.h"

namespace gnn {

using namespace conv;

HGTConv::HGTConv(const TypeChannels& in_channels, int64_t out_channels, const Metadata& metadata,
                 const Options& options)
    : metadata_(checked_metadata("HGTConv", metadata)),
      heads_(options.heads),
      width_(channels_of_head("HGTConv", out_channels, heads_)),
      kqv_lin(add<HeteroDictLinear>("kqv_lin", in_channels, 3 * out_channels, metadata.node_types)),
      out_lin(add<HeteroDictLinear>("out_lin", out_channels, out_channels, metadata.node_types)),
      k_rel(add<HeteroLinear>("k_rel", width_, width_, heads_ * std::ssize(metadata.edge_types),
                              {.bias = false})),
      v_rel(add<HeteroLinear>("v_rel", width_, width_, heads_ * std::ssize(metadata.edge_types),
                              {.bias = false})) {
  for (const std::string& type : metadata.node_types)
    skip_[type] = add_parameter("skip." + type, ones({1}));
  for (const EdgeType& relation : metadata.edge_types)
    p_rel_.push_back(add_parameter("p_rel." + to_string(relation), ones({1, heads_})));
}

TensorDict HGTConv::forward(const TensorDict& x, const EdgeIndexDict& edges) const {
  const GivenRelations given("HGTConv", metadata_, x, edges);
  std::set<std::string> reached;
  for (const EdgeType& relation : metadata_.edge_types) reached.insert(relation.target);
  TensorDict keys, queries, values, received;
  for (const auto& [type, all_three] : kqv_lin(x)) {
    const std::vector<Tensor> parts = chunk(all_three, 3, 1);
    keys[type] = parts[0];
    queries[type] = parts[1];
    values[type] = parts[2];
    received[type] = reached.contains(type) ? zeros_like(parts[2]) : parts[2];
  }

  if (!given.types.empty()) {
    const JoinedRelations joined = join_relations(edges, given.types);
    // A key and a value are transformed once for each relation in which their node sends.
    const RelationRows senders(joined.edge_index.reversed(), joined.edge_type,
                               std::ssize(given.types));
    const auto matrices = [&](const HeteroLinear& lin) {
      const Tensor all = lin.weight.data().reshape({heads_, -1, width_, width_}).transpose(0, 1);
      return given.types.size() == p_rel_.size() ? all
                                                 : all[tensor(given.positions).to(all.device())];
    };
    const auto sent = [&](const TensorDict& rows, const Tensor& weights) {
      return split_heads(senders.matmul(senders.from_nodes(joined.join_sources(rows)), weights),
                         heads_);
    };
    const Tensor scales = given.joined(p_rel_).reshape({-1, heads_, 1, 1}) / std::sqrt(width_);
    const Tensor key = sent(keys, matrices(k_rel) * scales), value = sent(values, matrices(v_rel));
    const Tensor query = split_heads(joined.join_targets(queries), heads_);
    const Tensor heads = propagate(senders.edge_index().reversed(), [&](const Edges& e) {
      return e.source(value) * e.edge(e.softmax(dot(e.target(query), e.source(key))));
    });
    for (auto& [type, rows] : joined.split_targets(flatten(heads, 1))) received[type] = rows;
  }

  for (auto& [type, rows] : received) rows = gelu(rows);
  TensorDict out = out_lin(received);
  for (auto& [type, rows] : out) {
    const Tensor& own = x.at(type);
    if (own.size(1) != rows.size(1)) continue;
    const Tensor share = sigmoid(upcast(skip_.at(type)));
    rows = (share * rows + (1 - share) * own).to(rows.dtype());
  }
  return out;
}

}  // namespace gnn
