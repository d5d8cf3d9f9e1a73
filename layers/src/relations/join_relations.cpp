#include <gnn/core/require.h>
#include <gnn/indexing/count.h>
#include <gnn/layers/relation_rows.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>

#include "gnn/internal/indexing/gather.h"
#include "sparse/internal/edge_values.h"

namespace gnn {
namespace {

using namespace detail;

/// The node types at one end of the relations, numbered one after the other.
struct TypeRanges {
  std::vector<std::string> types;
  std::vector<int64_t> counts, firsts = {0};
  /// For each relation.
  std::vector<int64_t> positions, offsets;
  std::vector<Tensor> nodes;

  void add(const std::string& type, int64_t count, const Tensor& ends) {
    const int64_t position = std::ranges::find(types, type) - types.begin();
    if (position == std::ssize(types)) {
      types.push_back(type);
      counts.push_back(count);
      firsts.push_back(firsts.back() + count);
    }
    require(counts[position] == count, "join_relations",
            "'{}' has {} nodes in one relation and {} in another", type, counts[position], count);
    positions.push_back(position);
    offsets.push_back(firsts[position]);
    nodes.push_back(ends);
  }

  Tensor joined(const Tensor& edge_type) const {
    return cat(nodes) + take_rows(tensor(offsets).to(edge_type.device()), edge_type);
  }
};

JoinedRelations make_joined(const EdgeIndexDict& edges, const std::vector<EdgeType>& relations,
                            Device device) {
  TypeRanges sources, targets;
  std::vector<int64_t> edge_counts, target_counts;
  for (const EdgeType& relation : relations) {
    const EdgeIndex& graph = edges.at(relation);
    sources.add(relation.source, graph.num_sources(), graph.source());
    targets.add(relation.target, graph.num_targets(), graph.target());
    edge_counts.push_back(graph.num_edges());
    target_counts.push_back(graph.num_targets());
  }
  const auto placed = [&](const std::vector<int64_t>& values) {
    return freeze(tensor(values).to(device));
  };
  const Tensor edge_type = freeze(repeat_interleave(placed(edge_counts)));
  return {edges_between(sources.joined(edge_type), targets.joined(edge_type), sources.firsts.back(),
                        targets.firsts.back()),
          edge_type,
          sources.types,
          targets.types,
          targets.counts,
          placed(targets.positions),
          placed(target_counts)};
}

// SplitMix64's finalizer.
uint64_t mixed_bits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

Tensor rows_of_types(const TensorDict& x, const std::vector<std::string>& types) {
  std::vector<Tensor> parts;
  for (const std::string& type : types) {
    require(x.contains(type), "JoinedRelations", "needs rows for '{}'", type);
    parts.push_back(x.at(type));
  }
  return parts.size() == 1 ? parts.front() : cat(parts);
}

}  // namespace

Tensor JoinedRelations::join_sources(const TensorDict& x) const {
  return rows_of_types(x, source_types);
}

Tensor JoinedRelations::join_targets(const TensorDict& x) const {
  return rows_of_types(x, target_types);
}

TensorDict JoinedRelations::split_targets(const Tensor& rows) const {
  const std::vector<Tensor> parts = split(rows, target_counts);
  TensorDict out;
  for (size_t i = 0; i < parts.size(); ++i) out[target_types[i]] = parts[i];
  return out;
}

JoinedRelations join_relations(const EdgeIndexDict& edges, const std::vector<EdgeType>& relations) {
  require(!relations.empty(), "join_relations", "needs at least one relation");
  std::string key = "joined";
  uint64_t graphs = 0;
  for (const EdgeType& relation : relations) {
    const auto found = edges.find(relation);
    require(found != edges.end() && found->second.defined(), "join_relations",
            "there are no edges for {}", relation);
    key += '\0' + relation.source + '\0' + relation.target;
    graphs = mixed_bits(graphs + PatternSide::rows_of(found->second.adjacency()).id + 1);
  }
  const SparsePattern& first = edges.at(relations.front()).adjacency();
  return *PatternSide::rows_of(first).derived.get<JoinedRelations>(
      key, first.device(), [&] { return make_joined(edges, relations, first.device()); }, graphs);
}

}  // namespace gnn
