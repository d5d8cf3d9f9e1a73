#include <gnn/sparse/relations.h>
#include <gnn/sparse/segment.h>

#include "sparse/internal/coalesce.h"
#include "sparse/internal/edge_values.h"

namespace gnn {

using namespace detail;

RelationGroups group_by_relation(const EdgeIndex& edges, const Tensor& edge_type,
                                 int64_t num_relations) {
  const GroupsPtr types = Groups::of("edge_type", edge_type, num_relations);
  require_row_for_each_edge("edge_type", edges, edge_type);
  const auto make = [&] {
    const SparsePattern pairs(types->index(), edges.target(), num_relations, edges.num_targets());
    const SparsePattern groups = coalesced(pairs);
    return RelationGroups{edges_between(edges.source().clone(), place_of_entries(pairs).clone(),
                                        edges.num_sources(), groups.nnz()),
                          groups.col_indices(),
                          index2ptr(groups.row_indices(), num_relations).to_vector<int64_t>()};
  };
  return *PatternSide::rows_of(edges.adjacency())
              .derived.get<RelationGroups>("relation groups", edges.device(), make, types->id());
}

}  // namespace gnn
