#include <gnn/ranks/ranks.h>
#include <gnn/sparse/partitioned_graph.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/id_map.h"
#include "gnn/internal/ranks/requests.h"
#include "sparse/internal/divided_graph.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kPartitioned = "PartitionedGraph";

std::vector<int64_t> id_vector(std::string_view name, const Tensor& ids, const Tensor& as_long_as) {
  GNN_CHECK(ids.defined() && is_integer(ids.dtype()) && ids.dim() == 1, kPartitioned,
            "{} must be a vector of integers, got {}", name, describe(ids));
  GNN_CHECK(ids.numel() == as_long_as.numel(), kPartitioned, "{} must have {} elements, got {}",
            name, as_long_as.numel(), describe(ids));
  GNN_CHECK(ids.numel() <= kMaxIndex, kPartitioned,
            "{} has {} elements, and a rank's limit is 2^31 - 1; use more ranks", name,
            ids.numel());
  return ids.to_vector<int64_t>();
}

/// Tells each owner which of its nodes this rank reads.
Halo agreed_halo(const GraphPart& part, RowSetPtr nodes, const IdMap& own) {
  const std::vector ids = id_vector("halo", part.halo, part.halo);
  const std::vector owners = id_vector("halo_owners", part.halo_owners, part.halo);
  for (size_t i = 0; i < ids.size(); ++i) {
    GNN_CHECK(
        owners[i] >= 0 && owners[i] < world_size() && owners[i] != rank(), kPartitioned,
        "node {} in the halo of rank {} has the owner {}, which is not another of the {} ranks",
        ids[i], rank(), owners[i], world_size());
  }
  const Requests asked(ids, std::vector<int>(owners.begin(), owners.end()));
  Halo halo{std::move(nodes), ids, asked.send_counts, asked.received, asked.receive_counts};
  for (size_t i = 0; i < ids.size(); ++i) halo.ids[asked.slots[i]] = ids[i];
  for (int64_t& node : halo.sent) {
    const int32_t position = own.find(node);
    GNN_CHECK(position != IdMap::kAbsent, kPartitioned,
              "a halo names rank {} as the owner of node {}, which it does not have", rank(), node);
    node = position;
  }
  return halo;
}

LocalEdges numbered_locally(const GraphPart& part, const Halo& halo, const IdMap& own) {
  const IdMap others(halo.ids);
  for (int64_t i = 0; const int64_t node : halo.ids) {
    GNN_CHECK(others.find(node) == i++, kPartitioned, "node {} is twice in the halo of rank {}",
              node, rank());
  }
  LocalEdges edges{id_vector("sources", part.sources, part.sources),
                   id_vector("targets", part.targets, part.sources)};
  for (int64_t& target : edges.targets) {
    const int32_t position = own.find(target);
    GNN_CHECK(position != IdMap::kAbsent, kPartitioned,
              "rank {} has an edge to node {}, which is not its own", rank(), target);
    target = position;
  }
  for (int64_t& source : edges.sources) {
    const int32_t position = own.find(source);
    const int32_t in_halo = position == IdMap::kAbsent ? others.find(source) : 0;
    GNN_CHECK(in_halo != IdMap::kAbsent, kPartitioned,
              "rank {} has an edge from node {}, which is neither its own nor in its halo", rank(),
              source);
    source = position == IdMap::kAbsent ? halo.nodes->count() + in_halo : position;
  }
  return edges;
}

}  // namespace

GraphPart own_part(const EdgeIndex& whole, const Tensor& owners) {
  GNN_CHECK(
      owners.defined() && is_integer(owners.dtype()) && owners.shape() == Shape{whole.num_nodes()},
      "own_part", "needs the rank of each of the {} nodes, got {}", whole.num_nodes(),
      describe(owners));
  const std::vector owner = owners.to_vector<int64_t>();
  const std::vector all_sources = whole.source().to_vector<int64_t>();
  const std::vector all_targets = whole.target().to_vector<int64_t>();
  std::vector<int64_t> nodes, sources, targets, edge_ids, halo, halo_owners;
  const int own = rank(), ranks = world_size();
  std::vector<bool> is_read(owner.size());
  for (int64_t edge = 0; edge < std::ssize(all_sources); ++edge) {
    if (owner[all_targets[edge]] != own) continue;
    is_read[sources.emplace_back(all_sources[edge])] = true;
    targets.push_back(all_targets[edge]);
    edge_ids.push_back(edge);
  }
  for (int64_t node = 0; node < std::ssize(owner); ++node) {
    GNN_CHECK(owner[node] >= 0 && owner[node] < ranks, "own_part",
              "node {} has the owner {}, but the ranks are 0 to {}", node, owner[node], ranks - 1);
    if (owner[node] == own) {
      nodes.push_back(node);
    } else if (is_read[node]) {
      halo.push_back(node);
      halo_owners.push_back(owner[node]);
    }
  }
  return {tensor(nodes),    tensor(sources), tensor(targets),
          tensor(edge_ids), tensor(halo),    tensor(halo_owners)};
}

PartitionedGraph::PartitionedGraph(const GraphPart& part) {
  const RowSetPtr nodes = RowSet::of_places(kPartitioned, "the nodes", part.nodes);
  const IdMap own(ids_in(nodes->ids()));
  const auto halo = std::make_shared<const Halo>(agreed_halo(part, nodes, own));
  const LocalEdges edges = numbered_locally(part, *halo, own);
  const DividedEdges divided = divide_edges(
      halo, edges, id_vector("edge_ids", part.edge_ids, part.sources), {}, /*from_user=*/true);
  edge_index_ = divided.edge_index;
  edge_order_ = freeze(tensor(divided.order));
}

Tensor PartitionedGraph::node_part(const Tensor& rows) const {
  if (!rows.defined()) return {};
  return checked_part("node_part", DividedGraph::of_either(edge_index_.adjacency()).halo->nodes,
                      rows);
}

Tensor PartitionedGraph::edge_part(const Tensor& rows) const {
  if (!rows.defined()) return {};
  const Tensor as_given = checked_part("edge_part", rows_of(edge_index_.source()), rows);
  return by_rows(as_given, [&](const Tensor& own) {
    const Tensor order = edge_order_.to(own.device());
    return own.requires_grad() ? gather(own, order) : take_rows(own, order);
  });
}

bool is_partitioned(const EdgeIndex& edges) { return edges.defined() && is_part(edges.source()); }

}  // namespace gnn
