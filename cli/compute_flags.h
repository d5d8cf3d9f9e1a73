#pragma once

#include <gnn/core/runtime.h>
#include <gnn/train/precision.h>

namespace gnn::cli {

/// Where and how to compute, as typed on the command line.
struct ComputeFlags {
  std::string device = "auto";
  std::optional<std::string> precision;
  std::optional<std::string> amp_level;
  std::optional<int> threads;

  /// Also sets the thread count.
  Device select_device() const {
    if (threads) set_num_threads(*threads);
    return parse_device(device);
  }

  /// A level alone means fp16, as in Apex.
  Precision select_precision() const {
    if (!amp_level) return Precision::parse(precision.value_or("fp32"));
    return Precision::parse(precision.value_or("fp16"), parse_amp_level(*amp_level));
  }
};

inline std::string describe(const Precision& precision) {
  if (!precision.compute.autocast) return precision.compute.tf32 ? "tf32" : "fp32";
  const int level = precision.weights == DType::Float32 ? 1 : precision.master_weights ? 2 : 3;
  return (precision.compute.autocast == DType::Float16 ? "fp16 O" : "bf16 O") +
         std::to_string(level);
}

}  // namespace gnn::cli
