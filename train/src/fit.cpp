#include <gnn/train/static_step.h>

#include <chrono>

#include "distributed/internal/replicas.h"
#include "train/src/option_checks.h"

namespace gnn {

using namespace detail;

namespace {

void check(const FitPlan& plan, std::optional<Goal> plateau_goal) {
  GNN_CHECK(plan.epochs > 0, "fit", "needs at least one epoch, got {}", plan.epochs);
  GNN_CHECK(bool(plan.loss) != bool(plan.batches), "fit", "needs a loss or batches, and not both");
  GNN_CHECK(!plan.is_static || plan.loss, "fit", "is_static needs a loss, not batches");
  at_least("fit", "patience", plan.patience.value_or(1), 1);
  GNN_CHECK(plan.monitor || !plan.patience, "fit", "patience needs a metric to monitor");
  if (plan.monitor) not_negative("fit", "min_delta", plan.monitor->min_delta);
  const Goal goal = plan.monitor ? plan.monitor->goal : Goal::Minimize;
  GNN_CHECK(plateau_goal.value_or(goal) == goal, "fit",
            "the plateau schedule watches '{}', and must have the goal {}",
            plan.monitor ? plan.monitor->metric : "loss",
            goal == Goal::Minimize ? "Minimize" : "Maximize");
}

double value_of(const std::string& metric, const EpochRecord& record) {
  const auto found = record.metrics.find(metric);
  if (found != record.metrics.end()) return found->second;
  std::string known = "loss";
  for (const auto& entry : record.metrics) known += ", " + entry.first;
  GNN_CHECK(metric == "loss", "fit", "there is no metric '{}' to monitor; epoch {} has {}", metric,
            record.epoch, known);
  return record.loss;
}

bool last_is_best(const Monitor& monitor, const History& history) {
  const double value = value_of(monitor.metric, history.epochs.back());
  if (history.best_epoch == 0) return !std::isnan(value);
  const double gain = value - value_of(monitor.metric, history.best());
  return (monitor.goal == Goal::Maximize ? gain : -gain) > monitor.min_delta;
}

bool is_over(const FitPlan& plan, const History& history) {
  const auto done = static_cast<int>(history.epochs.size());
  return done >= plan.epochs || (plan.patience && done - history.best_epoch >= *plan.patience) ||
         (plan.stop_when && plan.stop_when(history));
}

StateDict copy_of(StateDict state) {
  for (auto& entry : state) entry.second = entry.second.clone();
  return state;
}

std::string likely_cause(std::optional<double> first, double last, const Precision& precision) {
  const bool is_fp16 = precision.compute.autocast == DType::Float16;
  const char* in_fp16 = is_fp16 ? "; or a value is past fp16's 65,504: try bf16" : "";
  if (!first) {
    return fmt::format(
        "this run has not changed a weight yet, so look for NaN or infinity in the features, "
        "labels "
        "or weights, a log or root of a negative number, or a mean of no rows{}",
        in_fp16);
  }
  if (last > *first) {
    return fmt::format(
        "it had grown from {:.4g} to {:.4g}, so lower the learning rate or set max_grad_norm{}",
        *first, last, in_fp16);
  }
  return fmt::format(
      "it was {:.4g} a step before, so lower the learning rate, or look for NaN or infinity in "
      "this step's input{}",
      last, in_fp16);
}

/// Takes the steps of a run, and watches their losses.
class Epochs {
 public:
  Epochs(Trainer& trainer, const FitPlan& plan, const Precision& precision, const History& history,
         bool accumulates, std::function<bool()> gradient_failed)
      : trainer_(trainer),
        plan_(plan),
        precision_(precision),
        accumulates_(accumulates),
        gradient_failed_(std::move(gradient_failed)),
        static_step_(trainer, plan.loss) {
    if (history.epochs.empty()) return;
    first_loss_ = history.epochs.front().loss;
    last_loss_ = history.epochs.back().loss;
  }

  EpochRecord train(int epoch) {
    EpochRecord record{.epoch = epoch, .lr = trainer_.optimizer().lr()};
    int64_t steps = 0;
    const TakeStep take_step = [&](const LossFunction& function) {
      const auto start = std::chrono::steady_clock::now();
      const double loss =
          (plan_.is_static ? static_step_() : trainer_.step(function)).item<double>();
      const auto took = std::chrono::steady_clock::now() - start;
      record.step_ms += std::chrono::duration<double, std::milli>(took).count();
      watch(loss, epoch, ++steps);
      record.loss += loss;
    };
    plan_.loss ? take_step(plan_.loss) : plan_.batches(take_step);
    GNN_CHECK(steps > 0, "fit", "epoch {} had no batch", epoch);
    trainer_.finish_accumulation();
    if (accumulates_ && gradient_failed_()) watch(NAN, epoch, steps);
    record.loss /= static_cast<double>(steps);
    record.step_ms /= static_cast<double>(steps);
    record.loss_scale = trainer_.loss_scale();
    return record;
  }

 private:
  void watch(double loss, int epoch, int64_t step) {
    if (!std::isfinite(loss)) {
      const std::string when =
          fmt::format("in epoch {}{}", epoch, plan_.batches ? fmt::format(", batch {}", step) : "");
      if (gradient_failed_()) {
        throw NonFiniteLoss(fmt::format(
            "fit: a gradient is not finite {}, though its loss is; lower the learning rate, or "
            "look "
            "for a root or a norm of 0, or for NaN in features that the loss leaves out",
            when));
      }
      throw NonFiniteLoss(fmt::format("fit: the loss is {} {}; {}", std::isnan(loss) ? NAN : loss,
                                      when, likely_cause(first_loss_, last_loss_, precision_)));
    }
    if (!first_loss_) first_loss_ = loss;
    last_loss_ = loss;
  }

  Trainer& trainer_;
  const FitPlan& plan_;
  Precision precision_;
  bool accumulates_;
  std::function<bool()> gradient_failed_;
  StaticStep static_step_;
  std::optional<double> first_loss_;
  double last_loss_ = 0;
};

}  // namespace

const EpochRecord& History::best() const {
  GNN_CHECK(best_epoch > 0 && best_epoch <= std::ssize(epochs), "History",
            "there is no best epoch; give fit a metric to monitor");
  return epochs[best_epoch - 1];
}

History Trainer::fit(const FitPlan& plan, History history) {
  Schedule& schedule = optimizer_->schedule();
  check(plan, schedule.goal());
  const auto restore_best = [&] {
    if (plan.restore_best && !history.best_weights.empty()) {
      model_.load_state_dict(history.best_weights);
    }
  };
  Epochs epochs(*this, plan, precision_, history, accumulation_steps_ > 1,
                [&] { return optimizer_->gradient_failed(); });
  try {
    // Ranks that decided differently would wait for each other.
    while (!(is_distributed_ ? on_any_rank(is_over(plan, history)) : is_over(plan, history))) {
      EpochRecord record = epochs.train(static_cast<int>(history.epochs.size()) + 1);
      if (is_distributed_) broadcast_buffers(model_);
      if (plan.validate) record.metrics = evaluate(plan.validate);
      if (is_distributed_) record.metrics = mean_over_ranks(record.metrics);
      schedule.advance(plan.monitor ? value_of(plan.monitor->metric, record) : record.loss);
      history.epochs.push_back(record);
      if (plan.monitor && last_is_best(*plan.monitor, history)) {
        history.best_epoch = record.epoch;
        history.best_weights.clear();  // first, so that there are never two copies
        history.best_weights = copy_of(model_.state_dict());
      }
      for (const auto& callback : plan.callbacks) callback(history);
    }
  } catch (const NonFiniteLoss&) {
    optimizer_->drop_held_gradients();
    restore_best();
    throw;
  }
  restore_best();
  return history;
}

}  // namespace gnn
