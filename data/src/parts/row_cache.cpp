#include "data/src/parts/row_cache.h"

#include <gnn/ops/join.h>
#include <gnn/ranks/ranks.h>

#include <cstring>
#include <numeric>

#include "gnn/internal/backend/parallel.h"
#include "gnn/internal/indexing/gather.h"

namespace gnn::detail {
namespace {

enum Origin : uint8_t { kOwnRow, kCachedRow, kFetchedRow };

Tensor merged_rows(const std::array<Tensor, 3>& tables, const RowCache::Fetch& fetch) {
  const Tensor& own = tables[kOwnRow];
  const int64_t count = std::ssize(fetch.origins);
  std::vector<int64_t> rows(count);
  std::array<int64_t, 3> next = {};
  if (own.device().is_cuda()) {
    std::vector<Tensor> taken;
    for (int64_t first = 0; const Origin origin : {kOwnRow, kCachedRow, kFetchedRow}) {
      taken.push_back(take_rows(tables[origin], tensor(fetch.rows[origin]).to(own.device())));
      next[origin] = std::exchange(first, first + taken.back().size(0));
    }
    for (int64_t i = 0; i < count; ++i) rows[i] = next[fetch.origins[i]]++;
    return take_rows(cat(taken), tensor(rows).to(own.device()));
  }
  for (int64_t i = 0; i < count; ++i)
    rows[i] = fetch.rows[fetch.origins[i]][next[fetch.origins[i]]++];
  Tensor out = empty(with_rows(own.shape(), count), own.dtype());
  if (out.numel() == 0) return out;
  const size_t bytes = row_width(own.shape()) * size_of(own.dtype());
  const std::array from = {address<char>(own), address<char>(tables[1]), address<char>(tables[2])};
  char* to = address<char>(out);
  parallel_for(count, items_per_task(row_width(own.shape())), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      std::memcpy(to + i * bytes, from[fetch.origins[i]] + rows[i] * bytes, bytes);
  });
  return out;
}

}  // namespace

RowCache::RowCache(const DataPart& part, std::vector<Tensor> tables, int64_t size)
    : starts_(part.starts), tables_(std::move(tables)) {
  const HaloPlaces halo(part);
  std::vector<std::pair<int64_t, int64_t>> by_use;
  by_use.reserve(halo.places.size());
  for (size_t i = 0; i < halo.places.size(); ++i)
    by_use.emplace_back(-halo.edge_counts[i], halo.places[i]);
  std::ranges::sort(by_use);
  std::vector<int64_t> places(std::min(size, std::ssize(by_use)));
  for (size_t i = 0; i < places.size(); ++i) places[i] = by_use[i].second;
  std::ranges::sort(places);
  for (const int64_t place : places) copy_of_.emplace(place, std::ssize(copy_of_));
  const PlaceRequest request(starts_, places);
  for (Tensor& table : tables_) {
    table = table.contiguous();
    copies_.push_back(request.answer(table).finish());
  }
}

RowCache::Fetch RowCache::start(const std::vector<int64_t>& places) const {
  const int64_t first = starts_[rank()], end = starts_[rank() + 1];
  Fetch fetch;
  fetch.origins.reserve(places.size());
  const auto add = [&](Origin origin, int64_t row) {
    fetch.origins.push_back(origin);
    fetch.rows[origin].push_back(row);
  };
  std::vector<int64_t> next(starts_.size());
  for (const int64_t place : places) {
    if (place >= first && place < end) {
      add(kOwnRow, place - first);
    } else if (const auto copy = copy_of_.find(place); copy != copy_of_.end()) {
      add(kCachedRow, copy->second);
    } else {
      add(kFetchedRow, place);
      ++next[owner_of(starts_, place) + 1];
    }
  }
  // They are asked for, and come, owner by owner.
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<int64_t> asked(next.back());
  for (int64_t& row : fetch.rows[kFetchedRow]) {
    const int64_t place = std::exchange(row, next[owner_of(starts_, row)]++);
    asked[row] = place;
  }
  const PlaceRequest request(starts_, asked);
  for (const Tensor& table : tables_) fetch.exchanges.push_back(request.answer(table));
  return fetch;
}

std::vector<Tensor> RowCache::finish(Fetch fetch) const {
  std::vector<Tensor> all;
  all.reserve(tables_.size());
  for (size_t t = 0; t < tables_.size(); ++t)
    all.push_back(merged_rows({tables_[t], copies_[t], fetch.exchanges[t].finish()}, fetch));
  return all;
}

}  // namespace gnn::detail
