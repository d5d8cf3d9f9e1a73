#pragma once

#include <gnn/nn/buffer_parts.h>

#include <optional>

namespace gnn::bindings {

/// An imported model or a checkpoint, on its device. Nothing in it changes.
struct OpenModel {
  std::vector<std::string> inputs, outputs;
  Device device;
  bool has_gradients;
  /// From the inputs that are set to all outputs.
  std::function<StateDict(const StateDict&)> run;
};

OpenModel open_model(const std::string& path, const std::string& device,
                     const std::optional<std::string>& precision);

}  // namespace gnn::bindings
