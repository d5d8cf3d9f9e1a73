#pragma once

#include <gnn/io/state_dict.h>

#include "io/internal/safetensors.h"

namespace gnn::detail {

StateDict read_torch_zip(const std::filesystem::path& path, DType widest);

inline constexpr std::string_view kHowToSaveWeights =
    "save the weights alone, with: torch.save(model.state_dict(), \"weights.pt\")";

}  // namespace gnn::detail
