#include "grouped_sage.h"

#include <gnn/core/guards.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include "neighbours.h"

namespace gnn::conv {
namespace {

/// Creates the weights if they are deferred. A layer that does not fit is left to say so itself.
bool fits(const Linear& lin, const Tensor& x) {
  if (x.size(1) > 0) lin.materialize(x.size(1));
  return lin.in_channels() == x.size(1) && lin.weight.device() == x.device() &&
         autocast_type(lin.weight.dtype()) == autocast_type(x.dtype());
}

// Such a relation gains nothing in a group, which keeps a copy of its edges.
bool is_large_and_dense(const EdgeIndex& edges) {
  return edges.num_edges() > std::max<int64_t>(1 << 18, 4 * edges.num_targets());
}

Tensor total_of(const std::vector<Tensor>& parts) {
  if (parts.empty()) return {};
  return parts.size() == 1 ? parts.front() : sum(stack(parts), 0);
}

}  // namespace

bool GroupedSage::take(const EdgeType& relation, const Module& layer) {
  if (typeid(layer) != typeid(SAGEConv) || !x_.contains(relation.target)) return false;
  const auto& sage = static_cast<const SAGEConv&>(layer);
  if (!sage.aggr().is_linear() || sage.flow() != Flow::SourceToTarget || sage.lin != nullptr ||
      sage.normalizes() || is_large_and_dense(edges_.at(relation)) ||
      !fits(sage.lin_l, x_.at(relation.source)) ||
      (sage.lin_r != nullptr && !fits(*sage.lin_r, x_.at(relation.target)))) {
    return false;
  }
  const bool is_mean = sage.aggr().parts()[0].kind == Aggregation::Kind::Mean;
  Group& group = groups_[{sage.lin_l.in_channels(), sage.lin_l.weight.shape()[0],
                          is_mean ? Reduce::Mean : Reduce::Sum}];
  group.relations.push_back(relation);
  group.layers.push_back(&sage);
  return true;
}

TensorDict GroupedSage::sum_of(const Group& group, Reduce reduce) const {
  struct Own {
    std::vector<Tensor> weights, biases;
  };
  std::vector<Tensor> weights;
  std::map<std::string, Own> own;
  for (size_t i = 0; i < group.layers.size(); ++i) {
    const SAGEConv& sage = *group.layers[i];
    Own& of_target = own[group.relations[i].target];
    weights.push_back(sage.lin_l.weight);
    if (sage.lin_r != nullptr) of_target.weights.push_back(sage.lin_r->weight);
    if (sage.lin_l.bias.defined()) of_target.biases.push_back(sage.lin_l.bias);
  }
  const JoinedRelations joined = join_relations(edges_, group.relations);
  TensorDict out = joined.split_targets(relation_matmul(joined.join_sources(x_), joined.edge_index,
                                                        joined.edge_type,
                                                        stack(weights).transpose(1, 2), reduce));
  const EpilogueGuard epilogues;
  for (auto& [type, received] : out) {
    const Tensor root = total_of(own[type].weights), bias = total_of(own[type].biases);
    received = root.defined() ? add_into(linear(x_.at(type), root, bias), received)
                              : plus_bias(received, bias);
  }
  return out;
}

std::map<std::string, std::vector<Tensor>> GroupedSage::results() const {
  // Fewer do not repay the sorting of a new graph.
  constexpr size_t kFewestRelations = 3;
  std::map<std::string, std::vector<Tensor>> parts;
  for (const auto& [key, group] : groups_) {
    if (group.layers.size() >= kFewestRelations) {
      for (auto& [type, total] : sum_of(group, std::get<Reduce>(key)))
        parts[type].push_back(std::move(total));
      continue;
    }
    for (size_t i = 0; i < group.layers.size(); ++i) {
      const EdgeType& relation = group.relations[i];
      parts[relation.target].push_back(group.layers[i]->forward(
          {x_.at(relation.source), x_.at(relation.target)}, edges_.at(relation)));
    }
  }
  return parts;
}

}  // namespace gnn::conv
