#pragma once

// Settings that hold for a scope, on the calling thread alone. Guards nest.

#include <gnn/base/dtype.h>

#include <optional>

namespace gnn {

/// How floating ops compute. An op's backward runs under the settings of its forward.
struct PrecisionSettings {
  /// The half type into which products cast their inputs, if any.
  std::optional<DType> autocast = {};
  /// Whether a GPU may round the inputs of fp32 products to TF32's 10 bits.
  bool tf32 = false;

  bool operator==(const PrecisionSettings&) const = default;
};

PrecisionSettings precision_settings();

/// The type in which a product takes an input of this type. Autocast leaves float64 alone.
DType autocast_type(DType dtype);

class PrecisionGuard {
 public:
  explicit PrecisionGuard(const PrecisionSettings& settings);
  ~PrecisionGuard();
  PrecisionGuard(const PrecisionGuard&) = delete;
  PrecisionGuard& operator=(const PrecisionGuard&) = delete;

 private:
  PrecisionSettings previous_;
};

/// Turns autocast on with a half type, or off with std::nullopt.
class AutocastGuard : PrecisionGuard {
 public:
  explicit AutocastGuard(std::optional<DType> dtype)
      : PrecisionGuard({dtype, precision_settings().tf32}) {}
};

class Tf32Guard : PrecisionGuard {
 public:
  explicit Tf32Guard(bool allowed) : PrecisionGuard({precision_settings().autocast, allowed}) {}
};

/// Turns both autocast and TF32 off. It casts nothing: half tensors stay half.
class FullPrecisionGuard : PrecisionGuard {
 public:
  FullPrecisionGuard() : PrecisionGuard(PrecisionSettings()) {}
};

/// Whether ops are recorded for gradients.
bool grad_enabled();

class GradModeGuard {
 public:
  explicit GradModeGuard(bool enabled);
  ~GradModeGuard();
  GradModeGuard(const GradModeGuard&) = delete;
  GradModeGuard& operator=(const GradModeGuard&) = delete;

 private:
  bool previous_;
};

class NoGradGuard : GradModeGuard {
 public:
  NoGradGuard() : GradModeGuard(false) {}
};

/// Lets a dense or sparse product wait for the next op. If that is a bias, a ReLU or a dropout of a
/// temporary, it becomes the product's epilogue: part of its last store. The results are the same.
/// A Trainer, backward(), MLP, Sequential and the ready-made models hold this guard themselves.
class EpilogueGuard {
 public:
  EpilogueGuard();
  /// Runs the product that still waits, which may throw.
  ~EpilogueGuard() noexcept(false);
  EpilogueGuard(const EpilogueGuard&) = delete;
  EpilogueGuard& operator=(const EpilogueGuard&) = delete;

 private:
  std::optional<void*> outer_stream_;
};

}  // namespace gnn
