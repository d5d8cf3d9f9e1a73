#include <gnn/backprop/grad.h>
#include <gnn/core/memory.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/products.h>

#include <numeric>

#include "benchmarks/limit.h"
#include "benchmarks/measure.h"
#include "benchmarks/reference_rows.h"
#include "benchmarks/workloads.h"

namespace gnn::bench {
namespace {

// Of the sum of the product, whose gradient is all ones.
void check(const SparseMatrix& a, const Tensor& x, const std::vector<Tensor>& gradients,
           const Precision& precision) {
  const Tensor input = on_host(x);
  const HostMatrix matrix(a);
  check_rows("spgrad", matmul(a, x), precision,
             [&](int64_t row) { return matrix.times(row, input); });
  const std::vector<int64_t> columns = a.pattern().col_indices().to_vector<int64_t>();
  check_rows("spgrad's values", gradients[0].unsqueeze(1), precision, [&](int64_t entry) {
    const std::vector<float> row = input[columns[entry]].to_vector();
    return std::vector{std::accumulate(row.begin(), row.end(), 0.0)};
  });
  const HostMatrix transposed(a.t());
  const Tensor all_ones = ones(x.shape());
  check_rows("spgrad's dense operand", gradients[1], precision,
             [&](int64_t row) { return transposed.times(row, all_ones); });
}

}  // namespace

Report spgrad(const Setting& setting) {
  constexpr int64_t kSize = 110'000;
  constexpr int64_t kEntries = 860'000;
  const auto places = [&] {
    return (rand({kEntries}, setting.device) * (kSize - 0.5)).to(DType::Int64);
  };
  const auto leaf = [&](const Shape& shape) {
    return randn(shape, setting.device).to(setting.dtype()).requires_grad_();
  };
  const Tensor rows = places();
  const Tensor columns = places();
  const Tensor values = leaf({kEntries});
  const Tensor x = leaf({kSize, 200});

  SparseMatrix a;
  const auto step = [&] { return grad({sum(matmul(a, x))}, {values, x}); };
  const double first_ms = elapsed_ms(setting.device, [&] {
    a = SparseMatrix::from_coo(rows, columns, values, kSize, kSize);
    step();
  });
  check(a, x, step(), setting.precision);
  reset_peak_memory(setting.device);
  const double ms = median_ms(setting.device, step);
  Report report = {
      {"ms", ms}, {"peak_mb", peak_mb(setting.device)}, {"setup_ms", std::max(0.0, first_ms - ms)}};
  if (setting.profile) print_profile(step);
  // The columns, the values and `x` are read, and the gradients of the last two are written.
  const auto elements = static_cast<double>(2 * (values.numel() + x.numel()));
  const auto element_bytes = static_cast<double>(size_of(x.dtype()));
  report.update(find_limit(setting, {.bytes = 4 * kEntries + elements * element_bytes}));
  return report;
}

}  // namespace gnn::bench
