#include "sparse/src/groups.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

#include <bit>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/ops/copy.h"
#include "sparse/src/index_kernel.h"

namespace gnn::detail {
namespace {

// A GPU thread walks its chunk alone, so a small graph needs short chunks to end soon; a large one
// needs long chunks to keep the partial sums few.
int32_t chunk_size(Device device, int64_t entries) {
  constexpr uint64_t kLongest = 1024;
  if (!device.is_cuda()) return kLongest;
  return static_cast<int32_t>(
      std::clamp<uint64_t>(std::bit_floor<uint64_t>(entries / 16384), 32, kLongest));
}

Groups checked_groups(std::string_view op, const Tensor& given, int64_t size,
                      const Groups::ReportBadIndex& report) {
  const Tensor index = frozen_index(given).detach();
  const int64_t count = index.numel();
  if (count == 0) return {index, size, true};
  const Tensor descents = sum(index.slice(0, 1, count) < index.slice(0, 0, count - 1));
  const std::vector<int64_t> facts =
      stack({amin(index), amax(index), descents}).to_vector<int64_t>();
  if (facts[0] < 0 || facts[1] >= size) {
    const auto position = argmax((index < 0) | (index >= size), 0).item<int64_t>();
    if (report) report(position);
    fail(op, "index {} at position {} is outside [0, {})", index[position].item<int64_t>(),
         position, size);
  }
  return {index, size, facts[2] == 0};
}

}  // namespace

void require_index(std::string_view op, const Tensor& index) {
  GNN_CHECK(index.defined() && is_integer(index.dtype()), op,
            "an index must be int64 or int32, got {}; indices are never cast to floating point",
            describe(index));
}

int64_t size_covering(const Tensor& index) {
  if (index.numel() == 0) return 0;
  return *derived_from<int64_t>(index, "size", [&] {
    return std::clamp<int64_t>(amax(index).item<int64_t>(), -1, kLargestIndex) + 1;
  });
}

Tensor frozen_index(const Tensor& index) {
  const bool must_convert = index.dtype() != DType::Int64 || !index.is_contiguous();
  if (must_convert) return freeze(packed(index, DType::Int64));
  return storage_of(index).frozen ? index : freeze(index.clone());
}

GroupsPtr Groups::of(std::string_view op, const Tensor& index, int64_t size,
                     const ReportBadIndex& report) {
  require_index(op, index);
  GNN_CHECK(index.dim() == 1, op, "the index must be a vector, got {}", describe(index));
  GNN_CHECK(size >= 0 && size <= kLargestIndex, op, "a size of {} is outside [0, 2^31 - 1]", size);
  GNN_CHECK(index.numel() <= kLargestIndex, op, "{} indices are past the limit of 2^31 - 1",
            index.numel());
  return derived_from<Groups>(index, fmt::format("groups {}", size),
                              [&] { return checked_groups(op, index, size, report); });
}

Groups::Groups(Tensor index, int64_t size, bool sorted)
    : index_(std::move(index)), size_(size), sorted_(sorted) {
  static std::atomic<uint64_t> count = 0;
  id_ = count++;
}

const Groups::Layout& Groups::layout() const {
  return *derived_.get<Layout>("layout", index_.device(), [&] { return make_layout(); });
}

Groups::Layout Groups::make_layout() const {
  const Device device = index_.device();
  const Tensor offsets = empty({size_ + 1}, DType::Int32, device);
  const Tensor order = sorted_ ? Tensor() : freeze(empty({count()}, DType::Int32, device));
  run(device, SortKernel{device, address<int64_t>(index_), count(), size_,
                         address<int32_t>(offsets), address<int32_t>(order)});

  const int32_t chunk = chunk_size(device, count());
  std::vector<int32_t> bounds;
  std::vector<int32_t> long_rows;
  std::vector<int32_t> first_chunks = {0};
  const Tensor host_offsets = offsets.to(Device::cpu());
  const int32_t* starts = address<int32_t>(host_offsets);
  for (int32_t row = 0; row < size_; ++row) {
    const int32_t end = starts[row + 1];
    if (end - starts[row] <= chunk) continue;
    for (int32_t begin = starts[row]; begin < end; begin = bounds.back()) {
      bounds.insert(bounds.end(), {begin, begin + std::min(chunk, end - begin)});
    }
    long_rows.push_back(row);
    first_chunks.push_back(static_cast<int32_t>(bounds.size() / 2));
  }
  return {freeze(offsets),
          order,
          chunk,
          tensor(bounds).to(device),
          tensor(long_rows).to(device),
          tensor(first_chunks).to(device)};
}

Tensor Groups::lengths() const {
  return offsets().slice(0, 1, size_ + 1) - offsets().slice(0, 0, size_);
}

const Tensor& Groups::divisors() const {
  return *derived_.get<Tensor>("divisors", index_.device(),
                               [&] { return freeze(maximum(lengths(), 1).to(DType::Float32)); });
}

CsrView Groups::csr(const Tensor& columns) const {
  const Layout& sorted = layout();
  return {.rows = static_cast<int32_t>(size_),
          .entries = static_cast<int32_t>(count()),
          .offsets = address<int32_t>(sorted.offsets),
          .columns = address<int32_t>(columns),
          .chunk = sorted.chunk,
          .chunks = static_cast<int32_t>(sorted.chunk_bounds.numel() / 2),
          .long_rows = static_cast<int32_t>(sorted.long_rows.numel()),
          .chunk_bounds = address<int32_t>(sorted.chunk_bounds),
          .long_row = address<int32_t>(sorted.long_rows),
          .first_chunk = address<int32_t>(sorted.first_chunks)};
}

}  // namespace gnn::detail
