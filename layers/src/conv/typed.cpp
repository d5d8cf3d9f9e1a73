#include "typed.h"

#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>

namespace gnn::conv {

Metadata checked_metadata(std::string_view op, const Metadata& metadata) {
  require(!metadata.edge_types.empty(), op, "the metadata has no relation");
  for (const EdgeType& relation : metadata.edge_types) {
    for (const std::string& type : {relation.source, relation.target}) {
      require(std::ranges::count(metadata.node_types, type) > 0, op,
              "the metadata has the relation {}, but no node type '{}'", relation, type);
    }
  }
  return metadata;
}

int64_t channels_of_head(std::string_view op, int64_t out_channels, int64_t heads) {
  require_positive(op, "out_channels", out_channels);
  require(out_channels % require_positive(op, "heads", heads) == 0, op,
          "{} heads do not divide out_channels, {}", heads, out_channels);
  return out_channels / heads;
}

void require_nodes(std::string_view op, const TensorDict& x, const EdgeType& relation,
                   const std::string& type, int64_t rows) {
  const auto found = x.find(type);
  require(found != x.end() && found->second.defined(), op, "{} needs features for '{}'", relation,
          type);
  const Tensor& features = found->second;
  require(features.is_floating() && features.dim() == 2 && features.size(0) == rows, op,
          "{} needs floating features [{}, F] for '{}', got {}", relation, rows, type, features);
}

GivenRelations::GivenRelations(std::string_view op, const Metadata& metadata, const TensorDict& x,
                               const EdgeIndexDict& edges) {
  for (const auto& [type, features] : x) {
    require(std::ranges::count(metadata.node_types, type) > 0, op,
            "the node type '{}' is not in its metadata", type);
  }
  for (int64_t r = 0; r < std::ssize(metadata.edge_types); ++r) {
    const EdgeType& relation = metadata.edge_types[r];
    const auto found = edges.find(relation);
    if (found == edges.end()) continue;
    require(found->second.defined(), op, "the edges of {} are undefined", relation);
    require_nodes(op, x, relation, relation.source, found->second.num_sources());
    require_nodes(op, x, relation, relation.target, found->second.num_targets());
    types.push_back(relation);
    positions.push_back(r);
  }
  if (types.size() == edges.size()) return;
  for (const auto& [relation, graph] : edges) {
    require(std::ranges::count(types, relation) > 0, op, "the relation {} is not in its metadata",
            relation);
  }
}

Tensor GivenRelations::joined(const std::vector<Parameter>& parameters) const {
  std::vector<Tensor> parts;
  parts.reserve(positions.size());
  for (const int64_t position : positions) parts.push_back(parameters[position]);
  return cat(parts);
}

Shape relation_weight_shape(std::string_view op, int64_t in, int64_t out, int64_t relations,
                            std::optional<int64_t> bases, std::optional<int64_t> blocks) {
  require_positive(op, "num_relations", relations);
  require_positive(op, "in_channels", in);
  require_positive(op, "out_channels", out);
  if (!blocks) return {require_positive(op, "num_bases", bases.value_or(relations)), in, out};
  require(!bases, op, "takes num_bases or num_blocks, not both");
  require_positive(op, "num_blocks", *blocks);
  require(in % *blocks == 0 && out % *blocks == 0, op,
          "{} blocks do not divide {} inputs and {} outputs", *blocks, in, out);
  return {relations, *blocks, in / *blocks, out / *blocks};
}

Tensor combine_bases(const Tensor& weight, const Tensor& coefficients) {
  if (!coefficients.defined()) return weight;
  return matmul(coefficients, flatten(weight, 1))
      .reshape({coefficients.size(0), weight.size(1), weight.size(2)});
}

void require_edge_types(std::string_view op, const EdgeIndex& edges, const Tensor& edge_type) {
  require(edge_type.defined(), op, "needs a type for each edge");
  require(edge_type.dim() > 0 && edge_type.size(0) == edges.num_edges() &&
              edge_type.device() == edges.device(),
          op, "needs a row for each of the {} edges on {}, got {}", edges.num_edges(),
          edges.device(), edge_type);
}

}  // namespace gnn::conv
