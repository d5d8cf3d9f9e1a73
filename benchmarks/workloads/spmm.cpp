#include <gnn/core/memory.h>
#include <gnn/ops/random.h>
#include <gnn/sparse/products.h>

#include "benchmarks/cusparse_spmm.h"
#include "benchmarks/limit.h"
#include "benchmarks/measure.h"
#include "benchmarks/reference_rows.h"
#include "benchmarks/statistics.h"
#include "benchmarks/workloads.h"

namespace gnn::bench {
namespace {

Report time_product(const SparseMatrix& matrix, const HostMatrix& reference, int64_t width,
                    const Setting& setting) {
  const Tensor x = randn({matrix.cols(), width}, setting.device).to(setting.dtype());
  std::map<int64_t, std::vector<double>> expected;
  {
    const Tensor input = on_host(x);
    for (const int64_t row : checked_rows(matrix.rows()))
      expected[row] = reference.times(row, input);
  }
  const auto check = [&](const Tensor& out) {
    check_rows("spmm", out, setting.precision, [&](int64_t row) { return expected.at(row); });
  };
  check(matmul(matrix, x));
  reset_peak_memory(setting.device);
  Report report = {{"width", width},
                   {"ms", median_ms(setting.device, [&] { matmul(matrix, x); })},
                   {"peak_mb", peak_mb(setting.device)}};
  if (setting.profile) print_profile([&] { matmul(matrix, x); });
  // An entry is a column and a value. Each row of `x` is read once, and each of the result written.
  const auto entries = static_cast<double>(matrix.pattern().nnz());
  const auto dense = static_cast<double>((matrix.rows() + matrix.cols()) * width);
  const TaskWork work{.bytes = 8 * entries + dense * static_cast<double>(size_of(x.dtype()))};
  report["limit_ms"] = find_limit(setting, work)["limit_ms"];
  if constexpr (GNN_WITH_CUDA != 0) {
    if (setting.device.is_cuda()) report["cusparse_ms"] = cusparse_spmm_ms(matrix, x, check);
  }
  return report;
}

double geometric_mean(const Report& cases, const char* key) {
  std::vector<double> logarithms;
  for (const Report& one : cases) logarithms.push_back(std::log(one[key].get<double>()));
  return std::exp(average(logarithms));
}

}  // namespace

Report spmm(const Setting& setting) {
  Report cases = Report::array();
  double peak = 0;
  double setup_ms = 0;
  for (const std::string& graph : setting.graphs) {
    const SparsePattern pattern =
        shaped_graph(graph, false, setting).edge_index.adjacency().to(setting.device);
    const SparseMatrix matrix(pattern, rand({pattern.nnz()}, setting.device));
    const HostMatrix reference(matrix);
    setup_ms += elapsed_ms(setting.device, [&] {
      matmul(matrix, rand({pattern.cols(), 0}, setting.device));
    });
    for (const int64_t width : {16, 41, 64, 128, 256}) {
      cases.push_back({{"graph", graph}});
      cases.back().update(time_product(matrix, reference, width, setting));
      peak = std::max(peak, cases.back()["peak_mb"].get<double>());
    }
    empty_cache(setting.device);
  }
  Report report = {{"ms", geometric_mean(cases, "ms")},
                   {"peak_mb", peak},
                   {"setup_ms", setup_ms},
                   {"limit_ms", geometric_mean(cases, "limit_ms")}};
  if (setting.device.is_cuda()) report["cusparse_ms"] = geometric_mean(cases, "cusparse_ms");
  report["cases"] = cases;
  return report;
}

}  // namespace gnn::bench
