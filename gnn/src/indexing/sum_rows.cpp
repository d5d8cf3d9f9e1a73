#include "gnn/internal/indexing/sum_rows.h"

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/spmm_kernel.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/indexing/spmm_double_kernel.h"

namespace gnn::detail {
namespace {

constexpr int64_t kPackBytes = 16;

/// A small transposed matrix on a GPU, such as the weight that sparse features meet. Its scattered
/// elements stay in L1, so reading them in place costs less than the launch of a copy.
bool is_small_transpose(const Tensor& x) {
  constexpr int64_t kCachedElements = 1 << 15;
  return x.device().is_cuda() && x.dim() == 2 && x.strides() == Shape{1, x.size(0)} &&
         !x.is_contiguous() && x.numel() <= kCachedElements;
}

/// `x` as a matrix in a layout that the kernel takes.
Tensor gathered_rows(const SortedEntries& entries, const Tensor& x) {
  if (is_small_transpose(x)) return x.detach();
  const int64_t width = row_width(x.shape()), pack = kPackBytes / size_of(x.dtype());
  GNN_CHECK(!x.device().is_cuda() || width < int64_t{1} << 29, "cuda",
            "the rows of {} are too wide", describe(x));
  Tensor rows = restride(contiguous(x), {x.size(0), width}, {width, 1});
  // A GPU loads odd widths an element at a time. Where rows are read often, padding them pays.
  constexpr int64_t kReadsOfEachRow = 8, kManyEntries = 1 << 20;
  const int64_t count = entries.rows->count();
  const bool pads = x.device().is_cuda() && width % pack != 0 && width > pack &&
                    count >= std::max(kManyEntries / width, kReadsOfEachRow * x.size(0)) &&
                    (!entries.weights.defined() || entries.weights.numel() == count);
  if (!pads) return rows;
  Tensor padded =
      empty({x.size(0), ceil_div(width, pack) * pack}, x.dtype(), x.device()).slice(1, 0, width);
  map_into(padded, functor::Copy(), {rows});
  return padded;
}

struct RowSums {
  SortedEntries entries;
  Tensor x;
  bool mean = false;
  bool transposes_out = false;
  Tensor partners = {}, dots = {};

  void write(const Tensor& out, const EpilogueSteps& steps) const {
    const Device device = x.device();
    const CsrView csr = entries.rows->csr(entries.columns);
    const int64_t width = x.size(1), room = ceil_div(width, 8) * 8;
    const Tensor partial_sums = empty({csr.chunks, room}, DType::Float32, device);
    const Tensor counters = device.is_cuda() && csr.long_rows > 0
                                ? arrival_counters(device, csr.long_rows * width)
                                : Tensor();
    run(device,
        SpmmKernel{.csr = csr,
                   .weights = {address<float>(entries.weights), address<int32_t>(entries.order),
                               entries.weights.defined() ? row_width(entries.weights.shape()) : 1},
                   .mean = mean,
                   .x = address(x),
                   .x_rows = x.size(0),
                   .out = address(out),
                   .dtype = x.dtype(),
                   .width = width,
                   .partial_sums = address<float>(partial_sums),
                   .epilogue = steps.view(),
                   .x_strides = {x.strides()[0], x.strides()[1]},
                   .transposes_out = transposes_out,
                   .counters = address<unsigned>(counters),
                   .partners = address(partners),
                   .dots = address<float>(dots)},
        rows_read(x, csr.entries));
  }
};

Tensor sum_double_rows(const SortedEntries& entries, const Tensor& x, bool mean) {
  const Tensor rows = contiguous(x), &weights = entries.weights;
  Tensor out = empty(with_rows(x.shape(), entries.rows->size()), x.dtype(), x.device());
  if (out.numel() == 0) return out;
  const CsrView csr = entries.rows->csr(entries.columns);
  run(x.device(),
      DoubleSpmmKernel{csr, address<double>(weights), address<int32_t>(entries.order),
                       weights.defined() ? row_width(weights.shape()) : 1, mean,
                       address<double>(rows), address<double>(out), row_width(x.shape())},
      rows_read(rows, csr.entries));
  return out;
}

}  // namespace

Tensor sum_rows(const SortedEntries& entries, const Tensor& x, const RowSumOptions& options) {
  if (x.dtype() == DType::Float64) return sum_double_rows(entries, x, options.mean);
  const bool transposed = options.transposed;
  const int64_t rows = entries.rows->size(), width = row_width(x.shape());
  Tensor out =
      empty(transposed ? Shape{width, rows} : with_rows(x.shape(), rows), x.dtype(), x.device());
  if (out.numel() > 0) {
    entries.rows->offsets();  // sorts now, and not when the kernel is due
    const RowSums sums{entries, gathered_rows(entries, x), options.mean, transposed};
    if (transposed) {
      sums.write(out, {});
    } else {
      produce(out, width, {x, entries.weights}, [sums](const Tensor& result, EpilogueSteps& steps) {
        sums.write(result, std::exchange(steps, {}));
      });
    }
  }
  return transposed ? out.t() : out;
}

Tensor sum_rows_with_dots(const SortedEntries& entries, const Tensor& x, const Tensor& partners,
                          const Tensor& dots) {
  Tensor out = empty(partners.shape(), partners.dtype());
  RowSums{.entries = entries, .x = gathered_rows(entries, x), .partners = partners, .dots = dots}
      .write(out, {});
  return out;
}

}  // namespace gnn::detail
