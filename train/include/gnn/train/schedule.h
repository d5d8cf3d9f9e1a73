#pragma once

#include <optional>

namespace gnn {

namespace detail {
struct TrainingState;
}

/// Which way a metric improves.
enum class Goal { Minimize, Maximize };

struct PlateauOptions {
  Goal goal = Goal::Minimize;
  double factor = 0.1;
  /// The rate is cut once more than this many epochs in a row bring no improvement.
  int patience = 10;
  /// An improvement is larger than this share of the best value's magnitude.
  double threshold = 1e-4;
  /// Epochs after a cut that do not count against the patience.
  int cooldown = 0;
  double min_lr = 0;
};

/// How the learning rate of each parameter group changes from epoch to epoch.
///
///     adam.set_schedule(gnn::Schedule::cosine(95).after_warmup(5));
class Schedule {
 public:
  /// A constant rate.
  Schedule() = default;
  /// PyTorch's StepLR: times `gamma` after every `step_size` epochs.
  static Schedule step(int step_size, double gamma = 0.1);
  /// CosineAnnealingLR: down to `min_lr` after `epochs`, where it stays.
  static Schedule cosine(int epochs, double min_lr = 0);
  /// ReduceLROnPlateau.
  static Schedule plateau(const PlateauOptions& options = {});
  static Schedule warmup(int epochs) { return Schedule().after_warmup(epochs); }

  /// This schedule, preceded by n epochs at 1/n, 2/n, ... n/n of the rate.
  Schedule after_warmup(int epochs) const;

  /// The rate now, for a group whose own is `base`.
  double rate(double base) const;
  /// Ends an epoch. Only a plateau needs the metric.
  void advance(std::optional<double> metric = {});
  /// A plateau's goal; none for the others.
  std::optional<Goal> goal() const;

 private:
  friend struct detail::TrainingState;
  enum class Kind { Constant, Step, Cosine, Plateau };

  Kind kind_ = Kind::Constant;
  int warmup_ = 0;
  int period_ = 1;
  PlateauOptions options_;

  int epoch_ = 0;
  std::optional<double> best_;
  int bad_epochs_ = 0, cooldown_left_ = 0, cuts_ = 0;
};

}  // namespace gnn
