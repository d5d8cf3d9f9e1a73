#pragma once

#include <gnn/core/runtime.h>
#include <gnn/train/precision.h>

namespace gnn::cli {

/// Where and how to compute, as typed on the command line.
struct ComputeFlags {
  std::optional<std::string> device;
  std::optional<std::string> precision;
  std::optional<std::string> amp_level;
  std::optional<int> threads;

  /// Also sets the thread count.
  Device select_device() const {
    if (threads) set_num_threads(*threads);
    return parse_device(device.value_or("auto"));
  }

  /// A level alone means fp16, as in Apex.
  std::string precision_name() const { return precision.value_or(amp_level ? "fp16" : "fp32"); }

  Precision select_precision() const {
    if (!amp_level) return parse_precision(precision_name());
    return parse_precision(precision_name(), parse_amp_level(*amp_level));
  }
};

inline std::string describe(const Precision& precision) {
  if (!precision.compute.autocast) return precision.compute.tf32 ? "tf32" : "fp32";
  const int level = precision.weights == DType::Float32 ? 1 : precision.master_weights ? 2 : 3;
  return (precision.compute.autocast == DType::Float16 ? "fp16 O" : "bf16 O") +
         std::to_string(level);
}

}  // namespace gnn::cli
