#pragma once

#include <gnn/io/state_dict.h>

#include <map>

namespace gnn::detail {

/// The texts that a safetensors file holds beside its tensors.
using SafetensorsMetadata = std::map<std::string, std::string>;

StateDict read_safetensors(const std::filesystem::path& path, DType widest);
SafetensorsMetadata safetensors_metadata(const std::filesystem::path& path);
void write_safetensors(const std::filesystem::path& path, const StateDict& state,
                       SafetensorsMetadata metadata);

}  // namespace gnn::detail
