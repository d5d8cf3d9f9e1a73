#pragma once

// What the layers on typed graphs have in common.

#include <gnn/layers/relation_rows.h>

#include "options.h"

namespace gnn::conv {

/// Throws unless the metadata has a relation, and lists the node types of all. Returns it.
Metadata checked_metadata(std::string_view op, const Metadata& metadata);

/// out_channels / heads, which must be whole.
int64_t channels_of_head(std::string_view op, int64_t out_channels, int64_t heads);

/// `x` has a row for each of `rows` nodes of this type, which is an end of `relation`.
void require_nodes(std::string_view op, const TensorDict& x, const EdgeType& relation,
                   const std::string& type, int64_t rows);

/// The relations that `edges` has, in the metadata's order.
struct GivenRelations {
  std::vector<EdgeType> types;
  std::vector<int64_t> positions;

  /// Checks `x` and `edges` against the metadata and against each other.
  GivenRelations(std::string_view op, const Metadata& metadata, const TensorDict& x,
                 const EdgeIndexDict& edges);

  /// The parameters of these relations, out of one for each of the metadata's, joined by rows.
  Tensor joined(const std::vector<Parameter>& parameters) const;
};

/// [relations or bases, in, out], or [relations, blocks, in / blocks, out / blocks].
Shape relation_weight_shape(std::string_view op, int64_t in, int64_t out, int64_t relations,
                            std::optional<int64_t> bases, std::optional<int64_t> blocks);

/// Each relation's matrix from the bases, or `weight` itself if `coefficients` is undefined.
Tensor combine_bases(const Tensor& weight, const Tensor& coefficients);

void require_edge_types(std::string_view op, const EdgeIndex& edges, const Tensor& edge_type);

}  // namespace gnn::conv
