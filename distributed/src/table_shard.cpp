// The members of RowStore that reach other ranks.

#include <gnn/ops/factories.h>

#include "distributed/src/job.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/nn/row_store.h"

namespace gnn::detail {
namespace {

/// Cuts `rows` where the ascending `ids` pass from one rank's shard to the next.
std::vector<Tensor> by_owner(const Tensor& rows, const Tensor& ids, int64_t whole_rows, int ranks) {
  const std::span all(address<int64_t>(ids), ids.numel());
  std::vector<Tensor> parts;
  parts.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [first, count] = rows_of_rank(whole_rows, rank, ranks);
    const auto place = [&](int64_t id) { return std::ranges::lower_bound(all, id) - all.begin(); };
    parts.push_back(rows.slice(0, place(first), place(first + count)));
  }
  return parts;
}

}  // namespace

void RowStore::init_shard(Tensor rows, int64_t whole_rows, Device compute) {
  init(std::move(rows), compute);
  const auto serve = [table = table_, first = own_rows(whole_rows).first](const Tensor& ids) {
    std::vector<int64_t> places = ids.to_vector<int64_t>();
    for (int64_t& place : places) place -= first;
    return take_rows(table, tensor(places).to(table.device())).to(Device::cpu());
  };
  const auto server = std::make_shared<Job::RowServer>(serve);
  const int64_t subject =
      fingerprint(with_rows(table_.shape(), whole_rows), static_cast<int>(table_.dtype()));
  shard_ = {whole_rows, running_job().add_table(subject, server), server};
}

Tensor RowStore::pull_from_owners(const Shard& shard, const Tensor& distinct_ids) const {
  Job& job = running_job();
  Tensor rows = empty(with_rows(table_.shape(), distinct_ids.numel()), table_.dtype());
  job.read_rows(shard.number, by_owner(distinct_ids, distinct_ids, shard.whole_rows, job.size()),
                by_owner(rows, distinct_ids, shard.whole_rows, job.size()));
  return rows;
}

void RowStore::exchange(const RowSparseGrad& own) {
  Job& job = running_job();
  const std::vector<int64_t> users = job.handshake(Handshake::Update, 0, own.defined() ? 1 : 0);
  if (std::ranges::count(users, 1) == 0) return;
  const Tensor ids = own.defined() ? own.row_ids.to(Device::cpu()) : empty({0}, DType::Int64);
  const Tensor rows =
      own.defined() ? own.rows.to(Device::cpu()) : empty(with_rows(table_.shape(), 0));
  const auto delivered = [&](const Tensor& values) {
    return job.all_to_all(shard_ ? by_owner(values, ids, shard_->whole_rows, job.size())
                                 : std::vector(job.size(), values));
  };
  const Tensor all_ids = delivered(ids);
  const Tensor all_rows = delivered(rows).to(compute_);
  clear_gradient();
  push(all_ids, all_rows);
  is_exchanged_ = true;
}

}  // namespace gnn::detail
