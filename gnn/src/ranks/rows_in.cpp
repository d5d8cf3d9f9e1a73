// Brings a tensor's rows to the ranks, and into the order, in which those of another are.

#include <gnn/ranks/ranks.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/id_map.h"
#include "gnn/internal/indexing/part_rows.h"
#include "gnn/internal/ranks/requests.h"
#include "gnn/internal/ranks/row_route.h"

namespace gnn::detail {
namespace {

/// The rows are those at `positions`, among the local ones or else among those that `route` brings.
struct Realignment {
  std::optional<RowRoute> route;
  Tensor positions;
};

/// For each row of `to`, the rank that holds it in `from`. Each rank lists one range of the rows.
std::vector<int> holders_of(const RowSet& from, const RowSet& to) {
  const std::span held = ids_in(from.ids()), wanted = ids_in(to.ids());
  const Requests listed(held, ranks_by_range(held, from.total()));
  std::vector<int> holders;
  for (int r = 0; r < world_size(); ++r) holders.insert(holders.end(), listed.receive_counts[r], r);
  const IdMap list(listed.received);
  const Requests asked(wanted, ranks_by_range(wanted, from.total()));
  std::vector<int64_t> answers = asked.received;
  for (int64_t& id : answers) id = holders[list.find(id)];
  answers = asked.answered(answers);
  return {answers.begin(), answers.end()};
}

Realignment realignment(const RowSet& from, const RowSet& to, Device device) {
  const IdMap own(ids_in(from.ids()));
  const auto positions_of = [&](std::span<const int64_t> ids) {
    std::vector<int64_t> positions(ids.begin(), ids.end());
    for (int64_t& id : positions) id = own.find(id);
    return positions;
  };
  const auto on_device = [&](const std::vector<int64_t>& index) {
    return freeze(tensor(index).to(device));
  };
  const std::vector positions = positions_of(ids_in(to.ids()));
  const int64_t absent = std::ranges::count(positions, IdMap::kAbsent);
  if (all_reduce(tensor({absent})).item<int64_t>() == 0) return {{}, on_device(positions)};
  const Requests asked(ids_in(to.ids()), holders_of(from, to));
  return {
      RowRoute{on_device(positions_of(asked.received)), asked.receive_counts, asked.send_counts},
      on_device(asked.slots)};
}

}  // namespace

Tensor rows_in(std::string_view op, const Tensor& x, const RowSet& rows) {
  GNN_CHECK(x.dim() > 0 && x.size(0) == rows.total(), op, "needs {} rows, got {}", rows.total(),
            describe(x));
  const RowSetPtr own = rows_of(x);
  if (!own) return gather(x, rows.ids(x.device()));
  if (own->fingerprint() == rows.fingerprint()) return local_rows(x);
  const auto way = own->derived.get<Realignment>(
      fmt::format("as {} on {}", rows.fingerprint(), to_string(x.device())), x.device(),
      [&] { return realignment(*own, rows, x.device()); });
  if (!way->route) return gather(local_rows(x), way->positions);
  return gather(RowFetch(local_rows(x), *way->route).finish(), way->positions);
}

Tensor broadcast_rows_in(std::string_view op, const Tensor& x, const RowSet& rows, int dims) {
  if (!is_part(x) && (x.dim() < dims || x.size(0) == 1)) return x;
  if (x.dim() != dims) refuse_part(op, x);
  return rows_in(op, x, rows);
}

}  // namespace gnn::detail
