#include <atomic>

#include "gnn/internal/backend/parallel.h"
#include "gnn/src/indexing/gather_kernel.h"

namespace gnn::detail {
namespace {

// A known size makes the copy one move, where a call to memcpy would cost more than the row.
template <int64_t KnownBytes>
void copy_rows(const GatherKernel gather, int64_t begin, int64_t end) {
  constexpr int64_t kRowsAhead = 8;
  const int64_t bytes = KnownBytes > 0 ? KnownBytes : gather.row_bytes;
  for (int64_t row = begin; row < end; ++row) {
    if (KnownBytes == 0 && row + kRowsAhead < end) {
      __builtin_prefetch(gather.source(row + kRowsAhead));
    }
    memcpy(gather.out + row * bytes, gather.source(row), bytes);
  }
}

}  // namespace

void GatherKernel::run_cpu() const {
  parallel_for(rows, items_per_task(row_bytes / 4), [&](int64_t begin, int64_t end) {
    if (row_bytes == 2) return copy_rows<2>(*this, begin, end);
    if (row_bytes == 4) return copy_rows<4>(*this, begin, end);
    if (row_bytes == 8) return copy_rows<8>(*this, begin, end);
    copy_rows<0>(*this, begin, end);
  });
}

void GatherElementsKernel::run_cpu() const {
  with_element_type(dtype, [&]<class T>() {
    parallel_for(count, kTaskElements, [&](int64_t begin, int64_t end) {
      const GatherElementsKernel gather = *this;
      // Within a run, the place of x[i][0][k] stays or moves on by one.
      const int64_t run = inner > 1 ? inner : length, step = inner > 1 ? 1 : 0;
      bool are_inside = true;
      for (int64_t place = begin; place < end;) {
        int64_t first = place / (length * inner) * x_length * inner + place % inner;
        const int64_t stop = std::min(end, (place / run + 1) * run);
        for (; place < stop; ++place, first += step) are_inside &= gather.copy<T>(place, first);
      }
      if (!are_inside) std::atomic_ref(*is_outside).store(1);
    });
  });
}

}  // namespace gnn::detail
