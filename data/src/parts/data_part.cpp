#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ranks/ranks.h>
#include <gnn/sparse/partitioned_graph.h>

#include "data/internal/fields.h"
#include "data/internal/places.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn {
namespace detail {
namespace {

std::span<const int64_t> ids_in(const Tensor& ids) {
  return {address<int64_t>(ids), static_cast<size_t>(ids.numel())};
}

std::vector<int64_t> counts_by_owner(const std::vector<int64_t>& starts,
                                     const std::vector<int64_t>& places) {
  std::vector<int64_t> counts(starts.size() - 1);
  for (const int64_t place : places) ++counts[owner_of(starts, place)];
  return counts;
}

}  // namespace

void require_consistent(std::string_view op, const DataPart& part) {
  const std::vector<int64_t>& starts = part.starts;
  GNN_CHECK(
      std::ssize(starts) == world_size() + 1 && starts[0] == 0 && std::ranges::is_sorted(starts),
      op, "the part was not made for these {} ranks", world_size());
  for (const Tensor& ids : {part.n_id, part.e_id, part.sources, part.targets}) {
    GNN_CHECK(ids.defined() && ids.dtype() == DType::Int64 && ids.dim() == 1 &&
                  ids.is_contiguous() && !ids.device().is_cuda() && ids.numel() <= kMaxIndex,
              op, "a part's ids and places are up to {} contiguous int64 on the CPU, got {}",
              kMaxIndex, describe(ids));
  }
  const int64_t first = starts[rank()], nodes = starts[rank() + 1] - first;
  const int64_t edges = part.e_id.numel();
  const auto are_in = [&](const Tensor& places, int64_t begin, int64_t end) {
    return places.numel() == edges && std::ranges::all_of(ids_in(places), [&](int64_t place) {
             return place >= begin && place < end;
           });
  };
  GNN_CHECK(part.n_id.numel() == nodes && are_in(part.sources, 0, starts.back()) &&
                are_in(part.targets, first, first + nodes),
            op, "the part needs an id for each of its {} nodes, and edges that end at them", nodes);
  GNN_CHECK(!part.rows.x.defined() || part.rows.x.size(0) == nodes, op,
            "x has {} rows, and the part has {} nodes", part.rows.x.size(0), nodes);
  require_rows(op, part.rows, FieldKind::Node, nodes, "nodes");
  require_rows(op, part.rows, FieldKind::Label, nodes, "nodes");
  require_rows(op, part.rows, FieldKind::Edge, edges, "edges");
  for (const Field& field : fields_of(part.rows)) {
    GNN_CHECK(field.kind != FieldKind::NodeIndex, op, "{} names nodes, which a part cannot carry",
              field.key());
  }
}

PlaceRequest::PlaceRequest(const std::vector<int64_t>& starts, const std::vector<int64_t>& places) {
  RowExchange exchange(tensor(places), counts_by_owner(starts, places));
  counts_ = exchange.receive_counts();
  asked_ = exchange.finish() - starts[rank()];
  const int64_t own = starts[rank() + 1] - starts[rank()];
  GNN_CHECK(std::ranges::all_of(ids_in(asked_), [&](int64_t row) { return row >= 0 && row < own; }),
            "ranks", "they hold parts of different graphs");
}

RowExchange PlaceRequest::answer(const Tensor& table) const {
  return {take_rows(table, asked_.to(table.device())), counts_};
}

HaloPlaces::HaloPlaces(const DataPart& part) {
  const int64_t first = part.starts[rank()], end = part.starts[rank() + 1];
  std::vector<int64_t> outside;
  for (const int64_t place : ids_in(part.sources)) {
    if (place < first || place >= end) outside.push_back(place);
  }
  std::ranges::sort(outside);
  for (const int64_t place : outside) {
    if (places.empty() || places.back() != place) {
      places.push_back(place);
      edge_counts.push_back(0);
    }
    ++edge_counts.back();
  }
}

Tensor HaloPlaces::at_sources(const DataPart& part, const Tensor& table) const {
  const int64_t first = part.starts[rank()], own = part.n_id.numel();
  const Tensor rows = part.sources.clone();
  for (int64_t& row : std::span(address<int64_t>(rows), rows.numel())) {
    const bool is_own = row >= first && row < first + own;
    row = is_own ? row - first : own + (std::ranges::lower_bound(places, row) - places.begin());
  }
  return take_rows(cat({table, PlaceRequest(part.starts, places).answer(table).finish()}), rows);
}

std::vector<int64_t> out_degrees_of(const DataPart& part) {
  std::vector<int64_t> degrees(part.n_id.numel());
  const int64_t first = part.starts[rank()];
  for (const int64_t place : ids_in(part.sources)) {
    if (place >= first && place < first + std::ssize(degrees)) ++degrees[place - first];
  }
  const HaloPlaces halo(part);
  const PlaceRequest request(part.starts, halo.places);
  const Tensor counts =
      RowExchange(tensor(halo.edge_counts), counts_by_owner(part.starts, halo.places)).finish();
  for (size_t i = 0; const int64_t row : ids_in(request.asked()))
    degrees[row] += ids_in(counts)[i++];
  return degrees;
}

}  // namespace detail

using namespace detail;

Data partitioned_data(const DataPart& part) {
  require_consistent("partitioned_data", part);
  const HaloPlaces halo(part);
  std::vector<int64_t> owners(halo.places.size());
  std::ranges::transform(halo.places, owners.begin(),
                         [&](int64_t place) { return owner_of(part.starts, place); });
  const Tensor halo_ids = PlaceRequest(part.starts, halo.places).answer(part.n_id).finish();
  const PartitionedGraph graph({.nodes = part.n_id,
                                .sources = halo.at_sources(part, part.n_id),
                                .targets = take_rows(part.n_id, part.targets - part.starts[rank()]),
                                .edge_ids = part.e_id,
                                .halo = halo_ids,
                                .halo_owners = tensor(owners)});
  Data data = part.rows;
  data.edge_index = graph.edge_index().to(device_of(part.rows));
  if (data.x.defined()) data.x = graph.node_part(data.x.to_dense());
  for (const Field& field : fields_of(part.rows)) {
    if (field.kind == FieldKind::Graph) continue;
    const Tensor rows = field.of(part.rows);
    field.in(data) = field.kind == FieldKind::Edge ? graph.edge_part(rows) : graph.node_part(rows);
  }
  return data;
}

}  // namespace gnn
