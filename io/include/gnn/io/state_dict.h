#pragma once

// Weights to and from PyTorch:
//
//     model.load_state_dict(gnn::read_state_dict("weights.pt"));
//     gnn::write_safetensors("weights.safetensors", model.state_dict());

#include <gnn/nn/module.h>

#include <filesystem>

namespace gnn {

/// The CPU tensors of a `.safetensors` file, or of what `torch.save` wrote: a state_dict, or a dict
/// that holds one under "state_dict", "model_state_dict" or "model". The content tells the format.
/// No pickled code is run. Any integer but int32 becomes int64. float64 becomes `widest`, so pass
/// DType::Float64 for a model of that type.
StateDict read_state_dict(const std::filesystem::path& path, DType widest = DType::Float32);

/// Replaces the file atomically. The tensors may be on any device.
void write_safetensors(const std::filesystem::path& path, const StateDict& state);

}  // namespace gnn
