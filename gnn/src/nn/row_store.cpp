#include "gnn/internal/nn/row_store.h"

#include <gnn/core/guards.h>
#include <gnn/ops/join.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

struct Distinct {
  std::vector<int64_t> ids;
  /// For each of the given ids, its position in `ids`.
  std::vector<int64_t> ranks;
};

// Groups over the whole table would cost as much as the table has rows.
Distinct distinct(const Tensor& ids) {
  const int64_t* given = address<int64_t>(ids);
  std::vector<uint64_t> keys(ids.numel());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<uint64_t>(given[i]) << 32 | i;
  std::ranges::sort(keys);
  Distinct result{.ranks = std::vector<int64_t>(keys.size())};
  for (const uint64_t key : keys) {
    const auto id = static_cast<int64_t>(key >> 32);
    if (result.ids.empty() || result.ids.back() != id) result.ids.push_back(id);
    result.ranks[static_cast<uint32_t>(key)] = std::ssize(result.ids) - 1;
  }
  return result;
}

Tensor joined(const std::vector<Tensor>& parts) {
  return parts.size() == 1 ? parts[0] : cat(parts);
}

}  // namespace

void RowStore::init(Tensor table, Device compute) {
  table_ = std::move(table);
  compute_ = compute;
  clear_gradient();
}

void RowStore::init_shard(Tensor rows, int64_t whole_rows, Device compute) {
  init(std::move(rows), compute);
  shard_ = running_communicator().shard_table(table_, whole_rows);
}

Tensor RowStore::pull(const Tensor& ids) const {
  if (!shard_) return take_rows(table_, ids.to(table_.device())).to(compute_);
  const auto [distinct_ids, places] = distinct(ids);
  return take_rows(shard_->read(tensor(distinct_ids)).to(compute_), tensor(places).to(compute_));
}

void RowStore::push(const Tensor& ids, const Tensor& rows) {
  constexpr size_t kFewParts = 16;
  is_exchanged_ = false;
  pushed_ids_.push_back(ids);
  // The caller of backward() may still hold its seed, and change it.
  const bool is_own = TensorImpl::is_sole_owner(rows) || is_half(rows.dtype());
  pushed_rows_.push_back(is_own ? contiguous(rows, accumulator_of(rows.dtype()))
                                : rows.detach().clone());
  pushed_count_ += ids.numel();
  // Else a gradient that nobody reads or clears would grow without end.
  const int64_t merged_count = merged_.defined() ? merged_.row_ids.numel() : 0;
  if (pushed_ids_.size() >= kFewParts && pushed_count_ >= merged_count) gradient();
}

RowSparseGrad RowStore::gradient() {
  if (pushed_ids_.empty()) return merged_;
  const NoGradGuard no_grad;
  const FullPrecisionGuard full_precision;
  std::vector<Tensor> all_ids = pushed_ids_;
  std::vector<Tensor> all_rows = pushed_rows_;
  if (merged_.defined()) {
    all_ids.push_back(merged_.row_ids.to(Device::cpu()));
    all_rows.push_back(merged_.rows);
  }
  const Tensor ids = joined(all_ids);
  GNN_CHECK(ids.numel() <= kMaxIndex, "row_sparse_grad",
            "{} ids in one step are past the limit of 2^31 - 1", ids.numel());
  const auto [unique_ids, ranks] = distinct(ids);
  const auto groups =
      std::make_shared<const Groups>(freeze(tensor(ranks).to(compute_)), std::ssize(unique_ids),
                                     IndexFacts{std::ranges::is_sorted(ranks)});
  RowSparseGrad sum = {freeze(tensor(unique_ids).to(compute_)),
                       sum_groups(joined(all_rows), groups)};
  clear_gradient();
  return merged_ = std::move(sum);
}

void RowStore::set_exchanged(const Tensor& ids, const Tensor& rows) {
  clear_gradient();
  push(ids, rows);
  is_exchanged_ = true;
}

void RowStore::clear_gradient() {
  pushed_ids_.clear();
  pushed_rows_.clear();
  pushed_count_ = 0;
  merged_ = {};
}

}  // namespace gnn::detail
