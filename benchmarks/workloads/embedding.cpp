#include <gnn/core/memory.h>
#include <gnn/layers/embedding.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/adam.h>
#include <gnn/train/trainer.h>

#include <cmath>

#include "benchmarks/limit.h"
#include "benchmarks/measure.h"
#include "benchmarks/workloads.h"

namespace gnn::bench {
namespace {

constexpr int64_t kIds = 8192;
constexpr int64_t kRowWidth = 128;
/// Large enough for a step to show in half precision.
constexpr double kRate = 0.25;

Report time_table(int64_t rows, const Setting& setting) {
  empty_cache(setting.device);
  Embedding table(rows, kRowWidth, {.storage = StorageKind::RowSparse});
  table.to(setting.device);
  // This loss's gradient is near 8 at most, which the usual first scale takes past fp16's range.
  Trainer trainer(table, Adam({.lr = kRate}),
                  {.precision = setting.precision, .loss_scaler = {.init_scale = 128}});
  const auto fresh_ids = [&] {
    return (rand({kIds}, setting.device) * static_cast<double>(rows - 1)).to(DType::Int64);
  };
  const auto step_on = [&](const Tensor& ids) {
    trainer.step([&] { return sum(square(table(ids))); });
  };

  // Adam's first step moves each weight of a touched row by the rate, against its gradient's sign.
  const Tensor ids = fresh_ids();
  const Tensor before = table(ids).detach().to(Device::cpu());
  step_on(ids);
  check_rows("embedding", table(ids).detach(), setting.precision, [&](int64_t row) {
    std::vector<double> expected;
    for (const float weight : before[row].to_vector()) {
      expected.push_back(weight - kRate * weight / (std::abs(weight) + 0.5e-8));
    }
    return expected;
  });
  trainer.optimizer().set_lr(1e-3);
  reset_peak_memory(setting.device);
  const auto step = [&] { step_on(fresh_ids()); };
  Report report = {{"rows", rows},
                   {"ms", median_ms(setting.device, step)},
                   {"peak_mb", peak_mb(setting.device)}};
  if (setting.profile) print_profile(step);
  // Each distinct row's weights and two moments are read and written, in fp32.
  const auto all = static_cast<double>(rows);
  const double distinct = -all * std::expm1(-kIds / all);
  report["limit_ms"] = find_limit(setting, {.bytes = distinct * kRowWidth * 24})["limit_ms"];
  return report;
}

}  // namespace

Report embedding(const Setting& setting) {
  const Report small = time_table(setting.rows / 100, setting);
  const Report large = time_table(setting.rows, setting);
  return {{"ms", large["ms"]},
          {"peak_mb", large["peak_mb"]},
          {"limit_ms", large["limit_ms"]},
          {"ratio", large["ms"].get<double>() / small["ms"].get<double>()},
          {"tables", {small, large}}};
}

}  // namespace gnn::bench
