#pragma once

// Weights to and from PyTorch:
//
//     model.load_state_dict(gnn::read_state_dict("weights.pt"));
//     gnn::write_safetensors("weights.safetensors", model.state_dict());

#include <gnn/nn/module.h>

#include <filesystem>

namespace gnn {

/// The weights in a `.safetensors` file, or in what `torch.save` wrote, as CPU tensors. That may be
/// a state_dict, a whole model, or a dict with either under "state_dict", "model_state_dict",
/// "model", "model_state" or "net". Any other file gives its tensors under dotted names, without
/// those of an optimizer. The content tells the format. No pickled code is run. Any integer but
/// int32 becomes int64. float64 becomes `widest`, so pass DType::Float64 for a model of that type.
StateDict read_state_dict(const std::filesystem::path& path, DType widest = DType::Float32);

/// As read_state_dict, but gives every tensor in the file, named by the keys, indices and
/// attributes that lead to it: "state_dict.lin.weight", "optimizer.state.0.exp_avg".
StateDict read_all_tensors(const std::filesystem::path& path, DType widest = DType::Float32);

/// The entries under `prefix`, with it taken off their names. Throws if there are none. A prefix is
/// whole parts of a name, and its last dot is optional: "enc" has "enc.w", and not "encoder.w".
StateDict select_prefix(const StateDict& state, std::string_view prefix);

/// All entries, with `to` in place of `from` where a name has that prefix. Either may be empty.
StateDict rename_prefix(StateDict state, std::string_view from, std::string_view to);

/// Replaces the file atomically. The tensors may be on any device.
void write_safetensors(const std::filesystem::path& path, const StateDict& state);

}  // namespace gnn
