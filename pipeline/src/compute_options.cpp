#include <gnn/core/runtime.h>
#include <gnn/pipeline/compute_options.h>

namespace gnn {

Device ComputeOptions::select_device() const { return parse_device(device.value_or("auto")); }

std::string ComputeOptions::precision_name() const {
  return precision.value_or(amp_level ? "fp16" : "fp32");
}

Precision ComputeOptions::select_precision() const {
  if (!amp_level) return parse_precision(precision_name());
  return parse_precision(precision_name(), parse_amp_level(*amp_level));
}

std::string to_string(const Precision& precision) {
  if (precision.weights == DType::Float64) return "fp64";
  if (!precision.compute.autocast) return precision.compute.tf32 ? "tf32" : "fp32";
  const int level = precision.weights == DType::Float32 ? 1 : precision.master_weights ? 2 : 3;
  return (precision.compute.autocast == DType::Float16 ? "fp16 O" : "bf16 O") +
         std::to_string(level);
}

}  // namespace gnn
