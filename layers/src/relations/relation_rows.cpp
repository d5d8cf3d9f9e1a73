// Each relation's rows are padded to whole tiles of one length, so that a batched dense product
// takes them all, with the tile's matrix for each item of the batch.

#include <gnn/layers/checks.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/ops/matmul.h>
#include <gnn/sparse/relations.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"
#include "sparse/internal/spmm.h"

namespace gnn {
namespace {

using namespace detail;

// A quarter of a mean relation: padding adds at most a quarter to the rows, and short relations
// have their matrices copied at most five times over.
int64_t tile_length(const std::vector<int64_t>& ptr) {
  constexpr int64_t kLongest = 1024;
  int64_t used = 0;
  for (size_t r = 0; r + 1 < ptr.size(); ++r) used += ptr[r + 1] > ptr[r] ? 1 : 0;
  return std::clamp<int64_t>(ptr.back() / std::max<int64_t>(4 * used, 1), 1, kLongest);
}

void require_leading(const Tensor& x, int64_t rows, Device device) {
  require(
      x.defined() && x.is_floating() && x.dim() > 0 && x.size(0) == rows && x.device() == device,
      "RelationRows", "needs {} floating rows on {}, got {}", rows, device, x);
}

}  // namespace

RelationRows::RelationRows(const EdgeIndex& edges, const Tensor& edge_type, int64_t num_relations) {
  const RelationGroups groups = group_by_relation(
      edges, edge_type, require_positive("RelationRows", "num_relations", num_relations));
  *this = derived_from<RelationRows>(groups.edge_index.adjacency(), "relation rows", [&] {
    const int64_t length = tile_length(groups.ptr);
    std::vector<int64_t> row_of_group, relation, relation_of_tile;
    for (int64_t r = 0; r < num_relations; ++r) {
      const int64_t count = groups.ptr[r + 1] - groups.ptr[r], tiles = ceil_div(count, length);
      for (int64_t i = 0; i < count; ++i) row_of_group.push_back(std::ssize(relation) + i);
      relation.insert(relation.end(), tiles * length, r);
      relation_of_tile.insert(relation_of_tile.end(), tiles, r);
    }
    const auto placed = [&](const std::vector<int64_t>& values) {
      return freeze(tensor(values).to(edges.device()));
    };
    const Tensor rows = placed(row_of_group);
    RelationRows made;
    made.num_relations_ = num_relations;
    made.edge_index_ =
        edges_between(edges.source().clone(), take_rows(rows, groups.edge_index.target()),
                      edges.num_sources(), std::ssize(relation));
    made.nodes_ = {groups.target, rows, edges.num_targets(), std::ssize(relation)};
    made.relation_ = placed(relation);
    made.relation_of_tile_ = placed(relation_of_tile);
    return made;
  });
}

Tensor RelationRows::from_nodes(const Tensor& x) const {
  require_leading(x, nodes_.rows(), nodes_.device());
  return spmm(nodes_.t(), {}, x, Reduce::Sum);
}

Tensor RelationRows::to_nodes(const Tensor& rows) const {
  require_leading(rows, size(), nodes_.device());
  return spmm(nodes_, {}, rows, Reduce::Sum);
}

Tensor RelationRows::matmul(const Tensor& rows, const Tensor& weights) const {
  require_leading(rows, size(), nodes_.device());
  const int64_t blocks = weights.defined() && weights.dim() == 4 ? weights.size(1) : 1;
  require(weights.defined() && (weights.dim() == 3 || weights.dim() == 4) &&
              weights.size(0) == num_relations_ && rows.dim() == 2 &&
              rows.size(1) == blocks * weights.size(-2),
          "RelationRows", "the rows, {}, do not fit the weights of {} relations, {}", rows,
          num_relations_, weights);
  const int64_t tiles = relation_of_tile_.numel(), length = tiles > 0 ? size() / tiles : 1;
  const int64_t in = weights.size(-2), out = weights.size(-1);
  const Tensor matrices = gather(weights, relation_of_tile_);
  if (weights.dim() == 3)
    return gnn::matmul(rows.reshape({tiles, length, in}), matrices).reshape({size(), out});
  return gnn::matmul(rows.reshape({tiles, length, blocks, in}).transpose(1, 2), matrices)
      .transpose(1, 2)
      .reshape({size(), blocks * out});
}

}  // namespace gnn
