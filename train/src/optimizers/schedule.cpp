#include <gnn/train/schedule.h>

#include <algorithm>
#include <numbers>

#include "train/src/option_checks.h"

namespace gnn {

using namespace detail;

Schedule Schedule::step(int step_size, double gamma) {
  Schedule schedule;
  schedule.kind_ = Kind::Step;
  schedule.period_ = at_least("Schedule", "step_size", step_size, 1);
  schedule.options_.factor = not_negative("Schedule", "gamma", gamma);
  return schedule;
}

Schedule Schedule::cosine(int epochs, double min_lr) {
  Schedule schedule;
  schedule.kind_ = Kind::Cosine;
  schedule.period_ = at_least("Schedule", "epochs", epochs, 1);
  schedule.options_.min_lr = not_negative("Schedule", "min_lr", min_lr);
  return schedule;
}

Schedule Schedule::plateau(const PlateauOptions& options) {
  GNN_CHECK(options.factor > 0 && options.factor < 1, "Schedule", "the factor {} is outside (0, 1)",
            options.factor);
  at_least("Schedule", "patience", options.patience, 0);
  at_least("Schedule", "cooldown", options.cooldown, 0);
  not_negative("Schedule", "threshold", options.threshold);
  not_negative("Schedule", "min_lr", options.min_lr);
  Schedule schedule;
  schedule.kind_ = Kind::Plateau;
  schedule.options_ = options;
  return schedule;
}

Schedule Schedule::after_warmup(int epochs) const {
  Schedule schedule = *this;
  schedule.warmup_ = at_least("Schedule", "the warm-up's epochs", epochs, 0);
  return schedule;
}

double Schedule::rate(double base) const {
  if (epoch_ < warmup_) return base * (epoch_ + 1) / warmup_;
  const int epoch = epoch_ - warmup_;
  // A floor never raises a group's rate.
  const double floor = std::min(base, options_.min_lr);
  if (kind_ == Kind::Cosine) {
    const double angle = std::numbers::pi * std::min(epoch, period_) / period_;
    return floor + (base - floor) * (1 + std::cos(angle)) / 2;
  }
  const int cuts = kind_ == Kind::Step ? epoch / period_ : cuts_;
  return std::max(floor, base * std::pow(options_.factor, cuts));
}

void Schedule::advance(std::optional<double> metric) {
  GNN_CHECK(metric || kind_ != Kind::Plateau, "Schedule",
            "a plateau needs the metric that it watches");
  if (++epoch_ <= warmup_ || kind_ != Kind::Plateau || !metric) return;
  const double cost = options_.goal == Goal::Minimize ? *metric : -*metric;
  const bool improves =
      best_ ? cost < *best_ - options_.threshold * std::abs(*best_) : std::isfinite(cost);
  if (improves) best_ = cost;
  bad_epochs_ = improves || cooldown_left_ > 0 ? 0 : bad_epochs_ + 1;
  cooldown_left_ = std::max(0, cooldown_left_ - 1);
  if (bad_epochs_ <= options_.patience) return;
  ++cuts_;
  bad_epochs_ = 0;
  cooldown_left_ = options_.cooldown;
}

std::optional<Goal> Schedule::goal() const {
  return kind_ == Kind::Plateau ? std::optional(options_.goal) : std::nullopt;
}

}  // namespace gnn
