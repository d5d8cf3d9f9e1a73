#pragma once

#include <gnn/nn/buffer_parts.h>

#include <filesystem>
#include <optional>

namespace gnn {

/// A NumPy `.npy` file as a CPU tensor, from either memory order and byte order. With no `dtype`,
/// float64 becomes float32, and any integer but int32 becomes int64.
Tensor read_npy(const std::filesystem::path& path, std::optional<DType> dtype = {});

/// Replaces the file atomically. NumPy has no bfloat16, so that is written as float32.
void write_npy(const std::filesystem::path& path, const Tensor& tensor);

/// The arrays of an `.npz` file, sorted by name. float64 stays, and any integer but int32 becomes
/// int64.
StateDict read_npz(const std::filesystem::path& path);
void write_npz(const std::filesystem::path& path, const StateDict& arrays);

}  // namespace gnn
