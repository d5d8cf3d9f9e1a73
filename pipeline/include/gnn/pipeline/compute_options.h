#pragma once

#include <gnn/base/device.h>
#include <gnn/train/precision.h>

#include <optional>
#include <string>

namespace gnn {

/// Where and how to compute, by the names that the command line takes.
struct ComputeOptions {
  /// "cpu", "cuda", "cuda:N", or by default "auto".
  std::optional<std::string> device = {};
  /// "fp32", "tf32", "fp16", "bf16" or "fp64".
  std::optional<std::string> precision = {};
  /// "O0" to "O3". A level alone means fp16, as in Apex.
  std::optional<std::string> amp_level = {};
  /// CPU threads; by default as many as the calling thread may use.
  std::optional<int> threads = {};

  Device select_device() const;
  std::string precision_name() const;
  Precision select_precision() const;
};

/// "fp64", "fp32", "tf32", or a half type with its level, such as "bf16 O2".
std::string to_string(const Precision& precision);

/// Moves a Data or a Batch, and casts its dense features once, so that autocast has nothing to do
/// in each step.
template <class Graph>
Graph placed(Graph data, Device device, const Precision& precision) {
  const DType dtype = precision.input_type();
  if (!data.x.is_sparse() && is_floating(data.x.dtype())) data.x = data.x.to(dtype);
  if (data.edge_attr.defined() && data.edge_attr.is_floating()) {
    data.edge_attr = data.edge_attr.to(dtype);
  }
  return data.to(device);
}

}  // namespace gnn
