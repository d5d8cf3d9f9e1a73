#include "gnn/internal/indexing/groups.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <bit>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/index_check.h"
#include "gnn/internal/indexing/index_kernel.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

constexpr int32_t kLongestChunk = 1024;

std::string groups_key(int64_t size) { return fmt::format("groups {}", size); }

}  // namespace

// A GPU thread walks its chunk alone, so a small graph needs short chunks to end soon; a large one
// needs long chunks to keep the partial sums few.
int32_t chunk_length(Device device, int64_t count) {
  if (!device.is_cuda()) return kLongestChunk;
  return static_cast<int32_t>(
      std::clamp<uint64_t>(std::bit_floor<uint64_t>(count / 16384), 32, kLongestChunk));
}

std::optional<Chunking> uncut(Device device, int64_t count, int64_t longest) {
  if (longest > kLongestChunk) return std::nullopt;
  return Chunking{std::max(chunk_length(device, count), static_cast<int32_t>(longest))};
}

void require_index(std::string_view op, const Tensor& index) {
  GNN_CHECK(index.defined() && is_integer(index.dtype()), op,
            "an index must be int64 or int32, got {}; indices are never cast to floating point",
            describe(index));
}

int64_t size_covering(const Tensor& index) {
  if (index.numel() == 0) return 0;
  return *derived_from<int64_t>(index, "size", [&] {
    return std::clamp<int64_t>(amax(index).item<int64_t>(), -1, kMaxIndex) + 1;
  });
}

Tensor frozen_index(const Tensor& index) {
  const bool must_convert = index.dtype() != DType::Int64 || !index.is_contiguous();
  if (must_convert) return freeze(contiguous(index, DType::Int64));
  return storage_of(index).frozen ? index : freeze(index.clone());
}

GroupsPtr Groups::of(std::string_view op, const Tensor& index, int64_t size,
                     const ReportBadIndex& report) {
  UncheckedIndex::require_vector(op, index, size);
  return derived_from<Groups>(index, groups_key(size), [&] {
    const UncheckedIndex unchecked(index, size);
    return Groups(unchecked.frozen.detach(), size, check_indices(op, {&unchecked, 1}, report)[0]);
  });
}

GroupsPtr Groups::of_frozen(const Tensor& index, int64_t size,
                            const std::function<IndexFacts()>& facts) {
  return derived_from<Groups>(index, groups_key(size),
                              [&] { return Groups(index.detach(), size, facts()); });
}

Groups::Groups(Tensor index, int64_t size, const IndexFacts& facts)
    : index_(std::move(index)), size_(size), facts_(facts) {
  static std::atomic<uint64_t> count = 0;
  id_ = count++;
}

const Groups::Layout& Groups::layout() const {
  return *derived_.get<Layout>("layout", index_.device(), [&] { return make_layout(); });
}

Groups::Layout Groups::make_layout() const {
  const Device device = index_.device();
  Layout sorted{freeze(empty({size_ + 1}, DType::Int32, device)),
                facts_.sorted ? Tensor() : freeze(empty({count()}, DType::Int32, device)),
                facts_.chunking.value_or(Chunking{chunk_length(device, count())})};
  run(device, SortKernel{device, address<int64_t>(index_), count(), size_,
                         address<int32_t>(sorted.offsets), address<int32_t>(sorted.order)});
  const bool may_have_long_groups =
      facts_.chunking ? sorted.chunking.long_groups > 0 : count() > sorted.chunking.chunk;
  if (may_have_long_groups) cut_long_groups(sorted);
  return sorted;
}

void Groups::cut_long_groups(Layout& sorted) const {
  const Device device = index_.device();
  Chunking& chunking = sorted.chunking;
  const ChunkedRows rows{address<int32_t>(sorted.offsets), size_, chunking.chunk};
  const Tensor tallies = empty({size_}, DType::Int64, device);
  run(device, CountChunksKernel{rows, address<int64_t>(tallies)});
  run(device, ScanKernel{device, address<int64_t>(tallies), size_, address<int64_t>(tallies)});
  if (!facts_.chunking) {
    const auto total = tallies[-1].item<int64_t>();
    chunking.long_groups = static_cast<int32_t>(total / ChunkedRows::kLongRow);
    chunking.chunks = static_cast<int32_t>(total % ChunkedRows::kLongRow);
    if (total == 0) return;
  }
  sorted.chunk_bounds = empty({chunking.chunks, 2}, DType::Int32, device);
  sorted.long_rows = empty({chunking.long_groups}, DType::Int32, device);
  sorted.first_chunks = empty({chunking.long_groups + 1}, DType::Int32, device);
  run(device,
      ListChunksKernel{rows, address<int64_t>(tallies), address<int32_t>(sorted.chunk_bounds),
                       address<int32_t>(sorted.long_rows), address<int32_t>(sorted.first_chunks)});
}

Tensor Groups::lengths() const {
  return offsets().slice(0, 1, size_ + 1) - offsets().slice(0, 0, size_);
}

const Tensor& Groups::divisors() const {
  const Device device = index_.device();
  return *derived_.get<Tensor>("divisors", device, [&] {
    const Tensor out = empty({size_}, DType::Float32, device);
    run(device, DivisorsKernel{address<int32_t>(offsets()), size_, address<float>(out)});
    return freeze(out);
  });
}

CsrView Groups::csr(const Tensor& columns) const {
  const Layout& sorted = layout();
  return {.rows = static_cast<int32_t>(size_),
          .entries = static_cast<int32_t>(count()),
          .offsets = address<int32_t>(sorted.offsets),
          .columns = address<int32_t>(columns),
          .chunk = sorted.chunking.chunk,
          .chunks = sorted.chunking.chunks,
          .long_rows = sorted.chunking.long_groups,
          .chunk_bounds = address<int32_t>(sorted.chunk_bounds),
          .long_row = address<int32_t>(sorted.long_rows),
          .first_chunk = address<int32_t>(sorted.first_chunks)};
}

}  // namespace gnn::detail
