#include <gnn/layers/conv/attention.h>
#include <gnn/layers/conv/hetero_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include "grouped_sage.h"
#include "typed.h"

namespace gnn {
namespace {

using namespace conv;

constexpr const char* kHeteroName = "HeteroConv";

std::string replacing(std::string text, std::string_view characters, char by) {
  std::ranges::replace_if(
      text, [&](char c) { return characters.find(c) != std::string_view::npos; }, by);
  return text;
}

std::string name_in_module_dict(const EdgeType& type) {
  return "convs.<" +
         replacing(type.source + "___" + type.relation + "___" + type.target, ".", '#') + ">";
}

std::string name_in_to_hetero(const EdgeType& type) {
  return replacing(to_string(type), " -:", '_');
}

struct MadeHeteroConv : HeteroConv {
  MadeHeteroConv(Convs layers, const Options& options)
      : HeteroConv(std::move(layers), options, name_in_to_hetero) {}
};

const MessagePassing& as_message_passing(const GraphLayer& layer) {
  return static_cast<const MessagePassing&>(*layer.module());
}

void require_fit(const EdgeType& relation, const GraphLayer& layer) {
  if (relation.source == relation.target) return;
  require(layer.takes_pair(), kHeteroName,
          "{} joins two node types, and its layer takes only one; SAGEConv, GraphConv and GATConv "
          "take two",
          relation);
  require(as_message_passing(layer).flow() == Flow::SourceToTarget, kHeteroName,
          "the layer of {} must send from sources to targets; add the reverse relation instead",
          relation);
  const auto* attention = dynamic_cast<const GraphAttention*>(layer.module().get());
  require(attention == nullptr || !attention->options().add_self_loops, kHeteroName,
          "{} joins two node types, so its layer needs add_self_loops = false", relation);
}

Tensor run_relation(const EdgeType& relation, const GraphLayer& layer, const TensorDict& x,
                    const EdgeIndex& edges, const Tensor& values) {
  const Tensor& sent = x.at(relation.source);
  try {
    if (relation.source == relation.target) return layer(sent, edges, values);
    return layer.between({sent, x.contains(relation.target) ? x.at(relation.target) : Tensor()},
                         edges, values);
  } catch (const Error& error) {
    if (typeid(error) != typeid(Error)) throw;
    throw Error(std::string(kHeteroName) + ", on " + to_string(relation) + ": " + error.what());
  }
}

Tensor combined(const std::string& type, std::vector<Tensor> parts, const std::string& aggr,
                int64_t relations) {
  if (aggr == "cat") return parts.size() == 1 ? parts.front() : cat(parts, -1);
  for (const Tensor& part : parts) {
    require(part.shape() == parts.front().shape(), kHeteroName,
            "the relations that reach '{}' give {} and {}, which only \"cat\" combines", type,
            parts.front().shape(), part.shape());
  }
  if (aggr == "min") return amin(stack(parts), 0);
  if (aggr == "max") return amax(stack(parts), 0);
  Tensor total = std::move(parts.front());
  for (size_t i = 1; i < parts.size(); ++i) total = add_into(std::move(total), std::move(parts[i]));
  return aggr == "mean" && relations > 1 ? total / relations : total;
}

}  // namespace

HeteroConv::HeteroConv(Convs convs, const Options& options)
    : HeteroConv(std::move(convs), options, name_in_module_dict) {}

HeteroConv::HeteroConv(Convs convs, const Options& options, std::string (*name_of)(const EdgeType&))
    : convs_(std::move(convs)), aggr_(options.aggr == "add" ? "sum" : options.aggr) {
  require(aggr_ == "sum" || aggr_ == "mean" || aggr_ == "min" || aggr_ == "max" || aggr_ == "cat",
          kHeteroName, "aggr must be sum, mean, min, max or cat, got '{}'", aggr_);
  require(!convs_.empty(), kHeteroName, "needs at least one relation");
  for (const auto& [relation, layer] : convs_) {
    require(layer.module() != nullptr, kHeteroName, "the layer of {} is null", relation);
    require_fit(relation, layer);
    adopt(name_of(relation), layer.module());
  }
}

TensorDict HeteroConv::forward(const TensorDict& x, const EdgeIndexDict& edges,
                               const EdgeTensorDict& edge_values) const {
  GroupedSage grouped(x, edges);
  std::map<std::string, std::vector<Tensor>> parts;
  std::map<std::string, int64_t> relations;
  for (const auto& [relation, layer] : convs_) {
    if (!edges.contains(relation)) continue;
    const EdgeIndex& graph = edges.at(relation);
    require(graph.defined(), kHeteroName, "the edges of {} are undefined", relation);
    require_nodes(kHeteroName, x, relation, relation.source, graph.num_sources());
    if (x.contains(relation.target))
      require_nodes(kHeteroName, x, relation, relation.target, graph.num_targets());
    const Tensor values = edge_values.contains(relation) ? edge_values.at(relation) : Tensor();
    require(!values.defined() || layer.takes_edge_values(), kHeteroName,
            "the layer of {} takes no edge values", relation);
    ++relations[relation.target];
    if ((aggr_ == "sum" || aggr_ == "mean") && grouped.take(relation, *layer.module())) continue;
    parts[relation.target].push_back(run_relation(relation, layer, x, graph, values));
  }
  if (relations.empty() && !edges.empty()) {
    require(false, kHeteroName, "has a layer for none of the given relations, such as {}",
            edges.begin()->first);
  }
  for (auto& [type, sums] : grouped.results())
    std::ranges::move(sums, std::back_inserter(parts[type]));
  TensorDict out = x;
  for (auto& [type, of_type] : parts)
    out[type] = combined(type, std::move(of_type), aggr_, relations[type]);
  return out;
}

std::shared_ptr<HeteroConv> to_hetero(const std::function<GraphLayer(const EdgeType&)>& make,
                                      const Metadata& metadata, const HeteroConvOptions& options) {
  HeteroConv::Convs convs;
  for (const EdgeType& relation : checked_metadata("to_hetero", metadata).edge_types)
    convs.emplace_back(relation, make(relation));
  return std::make_shared<MadeHeteroConv>(std::move(convs), options);
}

std::shared_ptr<HeteroConv> to_hetero(const std::function<GraphLayer()>& make,
                                      const Metadata& metadata, const HeteroConvOptions& options) {
  return to_hetero([&](const EdgeType&) { return make(); }, metadata, options);
}

}  // namespace gnn
