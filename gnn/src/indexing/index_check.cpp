#include "gnn/internal/indexing/index_check.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/index_kernel.h"

namespace gnn::detail {
namespace {

bool is_frozen_int64(const Tensor& index) {
  return index.dtype() == DType::Int64 && index.is_contiguous() && storage_of(index).frozen;
}

[[noreturn]] void report_outside(std::string_view op, const Tensor& index, int64_t size,
                                 const Groups::ReportBadIndex& report) {
  const auto position = argmax((index < 0) | (index >= size), 0).item<int64_t>();
  if (report) report(position);
  fail(op, "index {} at position {} is outside [0, {})", index[position].item<int64_t>(), position,
       size);
}

}  // namespace

void UncheckedIndex::require_vector(std::string_view op, const Tensor& index, int64_t groups) {
  require_index(op, index);
  GNN_CHECK(index.dim() == 1, op, "the index must be a vector, got {}", describe(index));
  GNN_CHECK(groups >= 0 && groups <= kMaxIndex, op, "a size of {} is outside [0, 2^31 - 1]",
            groups);
  GNN_CHECK(index.numel() <= kMaxIndex, op, "{} indices are past the limit of 2^31 - 1",
            index.numel());
}

UncheckedIndex::UncheckedIndex(const Tensor& index, int64_t groups)
    : given(index),
      frozen(is_frozen_int64(index) ? index
                                    : freeze(empty(index.shape(), DType::Int64, index.device()))),
      size(groups) {}

std::vector<IndexFacts> check_indices(std::string_view op, std::span<const UncheckedIndex> indices,
                                      const Groups::ReportBadIndex& report) {
  using Kernel = CheckIndexKernel;
  const Device device = indices[0].given.device();
  const int64_t count = indices[0].given.numel();
  if (count == 0) return std::vector<IndexFacts>(indices.size(), {.sorted = true});

  Kernel kernel{.side_count = static_cast<int>(indices.size()),
                .count = count,
                .chunk = chunk_length(device, count)};
  // On the CPU it costs no wait to count the chunks later, if they are needed at all.
  const bool counts_chunks = device.is_cuda() && count > kernel.chunk;
  // Groups share counters where they outnumber the indices, as a large table's rows do.
  const auto counters_for = [&](const UncheckedIndex& index) {
    return counts_chunks ? std::min(index.size, count) : 0;
  };
  const int64_t findings = kernel.side_count * Kernel::kFindings;
  int64_t words = findings;
  for (const UncheckedIndex& index : indices) words += counters_for(index);
  const Tensor zeroed = zeros({words}, DType::Int32, device);
  auto* next_findings = address<int32_t>(zeroed);
  int32_t* next_counters = next_findings + findings;
  for (size_t i = 0; i < indices.size(); ++i) {
    const auto& [given, frozen, size] = indices[i];
    kernel.sides[i] = {.given = address(given),
                       .dtype = given.dtype(),
                       .stride = given.strides()[0],
                       .size = size,
                       .copy = is_frozen_int64(given) ? nullptr : address<int64_t>(frozen),
                       .findings = next_findings,
                       .counters = next_counters,
                       .counter_count = static_cast<int32_t>(counters_for(indices[i]))};
    next_findings += Kernel::kFindings;
    next_counters += kernel.sides[i].counter_count;
  }
  run(device, kernel);

  const std::vector<int32_t> all = zeroed.slice(0, 0, findings).to_vector<int32_t>();
  std::vector<IndexFacts> facts(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) {
    const int32_t* found = all.data() + i * Kernel::kFindings;
    if (found[Kernel::kOutside] != 0) {
      report_outside(op, indices[i].frozen, indices[i].size, report);
    }
    facts[i].sorted = found[Kernel::kUnsorted] == 0;
    // Shared counters can only show that no group is long.
    if (counts_chunks && (indices[i].size <= count || found[Kernel::kLongGroups] == 0)) {
      facts[i].chunking = {kernel.chunk, found[Kernel::kLongGroups], found[Kernel::kChunks]};
    }
  }
  return facts;
}

}  // namespace gnn::detail
