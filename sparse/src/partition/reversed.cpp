// A rank holds the edges that end at its nodes, so to reverse them, it sends each to its source's.

#include <gnn/ranks/ranks.h>
#include <gnn/sparse/partitioned_graph.h>

#include "gnn/internal/indexing/id_map.h"
#include "gnn/internal/ranks/requests.h"
#include "sparse/src/partition/edge_ends.h"

namespace gnn::detail {
namespace {

GraphPart reversed_part(const DividedGraph& graph) {
  const std::span own = ids_in(graph.nodes().ids());
  std::vector<int64_t> ids(own.begin(), own.end());
  ids.insert(ids.end(), graph.halo->ids.begin(), graph.halo->ids.end());
  std::vector<int> owners(own.size(), rank()), ranks;
  for (int r = 0; r < world_size(); ++r)
    owners.insert(owners.end(), graph.halo->receive_counts[r], r);

  LocalEdges edges = graph.local_edges();
  ranks.reserve(edges.sources.size());
  for (int64_t& source : edges.sources) {
    ranks.push_back(owners[source]);
    source = ids[source];
  }
  for (int64_t& target : edges.targets) target = ids[target];
  const Requests sources(edges.targets, ranks), targets(edges.sources, ranks);
  const Requests edge_ids(ids_in(graph.edges->ids()), ranks);

  const IdMap last_edge_from(sources.received);
  std::vector<int64_t> halo, halo_owners;
  for (int64_t r = 0, edge = 0; r < world_size(); ++r) {
    for (const int64_t end = edge + sources.receive_counts[r]; edge < end; ++edge) {
      if (r == rank() || last_edge_from.find(sources.received[edge]) != edge) continue;
      halo.push_back(sources.received[edge]);
      halo_owners.push_back(r);
    }
  }
  return {graph.nodes().ids(),
          tensor(sources.received),
          tensor(targets.received),
          tensor(edge_ids.received),
          tensor(halo),
          tensor(halo_owners)};
}

}  // namespace

const DividedGraph& EdgeEnds::as_targets() const {
  if (!are_sources) return *graph;
  const auto reversed = derived.get<EdgeIndex>("reversed", graph->inner.device(), [&] {
    return PartitionedGraph(reversed_part(*graph)).edge_index().to(graph->inner.device());
  });
  return DividedGraph::of_either(reversed->adjacency());
}

}  // namespace gnn::detail
