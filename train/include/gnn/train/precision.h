#pragma once

#include <gnn/core/guards.h>

#include <string_view>

namespace gnn {

/// Apex's levels of mixed precision.
enum class AmpLevel {
  O0,  ///< fp32
  O1,  ///< fp32 weights; products cast their inputs to the half type
  O2,  ///< half weights, updated through fp32 master copies
  O3,  ///< half weights with no master copy, and no loss scaling; the optimizer's state stays fp32
};

/// Reads "O0" to "O3", in any letter case.
AmpLevel parse_amp_level(std::string_view name);

/// What a Trainer computes in. The presets cover the usual cases; the fields may be set freely.
struct Precision {
  static Precision fp32() { return {}; }
  static Precision fp64() { return {.weights = DType::Float64}; }
  static Precision tf32() { return {.compute = {.tf32 = true}}; }
  static Precision fp16(AmpLevel level = AmpLevel::O2) { return mixed(DType::Float16, level); }
  static Precision bf16(AmpLevel level = AmpLevel::O2) { return mixed(DType::BFloat16, level); }
  static Precision mixed(DType half, AmpLevel level);

  /// The type that a model's products take, and so the best one for its inputs.
  DType input_type() const { return compute.autocast.value_or(weights.value_or(DType::Float32)); }

  /// Autocast and TF32, during the forward and backward passes.
  PrecisionSettings compute = {};
  /// The type to which the model is cast, if any.
  std::optional<DType> weights = {};
  bool master_weights = true;
  /// Dynamic loss scaling. bf16 has the range of fp32, and needs none.
  bool loss_scaling = false;
};

/// Reads "fp64", "fp32", "tf32", "fp16" or "bf16", in any letter case. A half type means O2 by
/// default.
Precision parse_precision(std::string_view name, std::optional<AmpLevel> level = {});

}  // namespace gnn
