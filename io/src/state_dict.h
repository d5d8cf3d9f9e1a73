#pragma once

#include <gnn/io/state_dict.h>

#include "io/internal/safetensors.h"

namespace gnn::detail {

/// Which of the tensors in a file from torch.save are read.
enum class TorchTensors : uint8_t { Weights, All };

StateDict read_torch_zip(const std::filesystem::path& path, DType widest, TorchTensors which);
/// The format before PyTorch 1.6.
StateDict read_torch_legacy(const std::filesystem::path& path, DType widest, TorchTensors which);

inline constexpr std::string_view kHowToSaveWeights =
    "save the weights alone, with: torch.save(model.state_dict(), \"weights.pt\")";

}  // namespace gnn::detail
