#include "sparse/internal/spmm.h"

#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/spmm_kernel.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/grid_scratch.h"
#include "gnn/internal/ops/map.h"
#include "sparse/internal/pattern.h"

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

/// The product, transposed in memory if `transposed`.
Tensor run_sum(const SortedEntries& entries, const Tensor& x, Reduce reduce, bool transposed) {
  const int64_t rows = entries.rows->size(), width = row_width(x.shape());
  Tensor out =
      empty(transposed ? Shape{width, rows} : with_rows(x.shape(), rows), x.dtype(), x.device());
  if (out.numel() > 0) {
    entries.rows->offsets();  // sorts now, and not when the kernel is due
    const RowSums sums{entries, gathered_rows(entries, x), reduce == Reduce::Mean, transposed};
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

SortedEntries weighted_entries(const SparsePattern& pattern, const Tensor& values) {
  const GroupsPtr& rows = row_groups(pattern);
  if (!values.defined()) return {rows, sorted_columns(pattern)};
  if (storage_of(values).frozen && rows->order().defined()) {
    // Values that belong to a graph are sorted once, so that the kernel reads them in sequence.
    const auto sorted = derived_from<Tensor>(values, fmt::format("sorted {}", rows->id()), [&] {
      return take_rows(contiguous(values, DType::Float32), rows->order());
    });
    return {rows, sorted_columns(pattern), *sorted};
  }
  return {rows, sorted_columns(pattern), contiguous(values, DType::Float32), rows->order()};
}

// `values`, or ones, with the division of a mean folded in.
Tensor as_summed(const SparsePattern& pattern, const Tensor& values, Reduce reduce) {
  if (reduce == Reduce::Sum) return values;
  const auto& shares = derived_from<Tensor>(pattern, "shares", [&] {
    return freeze(take_rows(1 / row_groups(pattern)->divisors(), pattern.row_indices()));
  });
  return values.defined() ? values * as_column(shares, values.dim()) : shares;
}

Tensor sparse_product(const SparsePattern& pattern, const Tensor& values, const Tensor& x,
                      Reduce reduce, bool transposed) {
  // The gradient of a transposed `x` is laid out alike, which spares a copy.
  const bool transposes = x.device().is_cuda() && x.dim() == 2 && x.strides()[1] != 1;
  const auto of_x = [=, values = Saved(values)](const Tensor& grad) {
    return sparse_product(pattern.t(), as_summed(pattern, values.get(), reduce), grad, Reduce::Sum,
                          transposes);
  };
  const int head_dims = values.defined() ? values.dim() - 1 : 0;
  const auto of_values = [=, x = Saved(x)](const Tensor& grad) {
    return as_summed(pattern, sddmm(pattern, grad, x.get(), DType::Float32, head_dims), reduce);
  };
  // The values go first: their gradient frees `x` before the dense one is allocated.
  return record("spmm", run_sum(weighted_entries(pattern, values), x, reduce, transposed),
                {{values, of_values}, {x, of_x}});
}

}  // namespace

Tensor sum_rows(const SortedEntries& entries, const Tensor& x, Reduce reduce) {
  return run_sum(entries, x, reduce, false);
}

Tensor weighted_sum_gradients(const SparsePattern& pattern, const Tensor& weights,
                              const Tensor& positions, const Tensor& x, const Tensor& grad,
                              const Tensor& of_weights) {
  // With narrower heads, the sums across a vector would cost more than the second gather.
  constexpr int64_t kWideHead = 32;
  const SortedEntries entries{col_groups(pattern), sorted_columns(pattern.t()), weights, positions};
  if (x.device().is_cuda() || x.size(-1) < kWideHead || x.numel() == 0) {
    dot_entries_into(of_weights, pattern, grad, x, true);
    return sum_rows(entries, grad, Reduce::Sum);
  }
  Tensor out = empty(x.shape(), x.dtype());
  RowSums{.entries = entries, .x = gathered_rows(entries, grad), .partners = x, .dots = of_weights}
      .write(out, {});
  return out;
}

Tensor spmm(const SparsePattern& pattern, const Tensor& values, const Tensor& x, Reduce reduce) {
  return sparse_product(pattern, values, x, reduce, false);
}

}  // namespace gnn::detail
