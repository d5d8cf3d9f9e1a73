#include <gnn/ranks/ranks.h>

#include <numeric>

#include "gnn/internal/indexing/groups.h"
#include "gnn/internal/indexing/id_map.h"
#include "gnn/internal/indexing/part_rows.h"
#include "gnn/internal/ranks/requests.h"

namespace gnn::detail {
namespace {

std::atomic<int64_t> live_row_sets = 0;

/// Hashes are summed over the ranks in int64, so each rank gives only this much of its own.
constexpr uint64_t kHashMask = (uint64_t{1} << 44U) - 1;

int64_t total_of_ranks(int64_t own) { return all_reduce(tensor({own})).item<int64_t>(); }

/// For each key, how many of all ranks' keys are smaller. Each rank sorts one range of them.
Tensor places_of_keys(std::span<const int64_t> keys, int64_t bound) {
  const Requests asked(keys, ranks_by_range(keys, bound));
  std::vector<int64_t> answers = asked.received, sorted = answers;
  std::ranges::sort(sorted);
  const std::vector sizes = all_gather(tensor({std::ssize(sorted)})).to_vector<int64_t>();
  const int64_t before = std::reduce(sizes.begin(), sizes.begin() + rank());
  for (int64_t& key : answers)
    key = before + (std::ranges::lower_bound(sorted, key) - sorted.begin());
  return tensor(asked.answered(answers));
}

}  // namespace

bool parts_exist() { return live_row_sets.load(std::memory_order_relaxed) > 0; }

RowSet::RowSet(const Tensor& keys) : count_(keys.numel()), ids_(frozen_index(keys)) {
  uint64_t hash = mix_bits(rank() + 1);
  for (const int64_t key : ids_in(ids_)) hash = mix_bits(hash + key + 1);
  const std::vector own = {count_, static_cast<int64_t>(hash & kHashMask),
                           static_cast<int64_t>(hash >> 44U), int64_t{count_ > kMaxIndex ? 1 : 0}};
  const std::vector all = all_reduce(tensor(own)).to_vector<int64_t>();
  GNN_CHECK(all[3] == 0, "parts", "a rank has over 2^31 - 1 rows; use more ranks");
  total_ = all[0];
  fingerprint_ = mix_bits(all[1]) + all[2];
  ++live_row_sets;
}

RowSet::~RowSet() { --live_row_sets; }

RowSetPtr RowSet::of_places(std::string_view op, std::string_view what, const Tensor& ids) {
  require_index(op, ids);
  GNN_CHECK(ids.dim() == 1, op, "{} must be a vector, got {}", what, describe(ids));
  const auto rows = std::make_shared<const RowSet>(ids.to(Device::cpu()));
  // The hashes of the ids cancel those of 0 to total - 1, of which each rank takes some.
  uint64_t difference = 0;
  int64_t outside = 0;
  for (const int64_t id : ids_in(rows->ids_)) {
    outside += id < 0 || id >= rows->total_ ? 1 : 0;
    difference += mix_bits(id + uint64_t{1});
  }
  const auto [first, count] = own_rows(rows->total_);
  for (int64_t id = first; id < first + count; ++id) difference -= mix_bits(id + 1);
  const std::vector all =
      all_reduce(tensor({outside, static_cast<int64_t>(difference & kHashMask)}))
          .to_vector<int64_t>();
  GNN_CHECK(all[0] == 0 && (static_cast<uint64_t>(all[1]) & kHashMask) == 0, op,
            "{} of all ranks together must be 0 to {}, once each, but {}", what, rows->total_ - 1,
            all[0] > 0 ? "some lie outside of that" : "some are there twice");
  rows->are_places_ = true;
  return rows;
}

const Tensor& RowSet::ids(Device device) const {
  if (!are_places_) {
    const std::span keys = ids_in(ids_);
    const auto is_past = [&](int64_t key) { return key >= total_; };
    if (total_of_ranks(std::ranges::count_if(keys, is_past)) > 0) {
      const int64_t largest = keys.empty() ? 0 : std::ranges::max(keys);
      const std::vector all = all_gather(tensor({largest})).to_vector<int64_t>();
      ids_ = freeze(places_of_keys(keys, std::ranges::max(all) + 1));
    }
    are_places_ = true;
  }
  if (!device.is_cuda()) return ids_;
  return *derived.get<Tensor>(to_string(device), device, [&] { return freeze(ids_.to(device)); });
}

}  // namespace gnn::detail
