#pragma once

// HDF5 files as maps from paths, such as "weights/lin.bias", to datasets.

#include <gnn/ranks/ranks.h>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace gnn::detail {

/// A list of one is read back as a plain string.
using Texts = std::vector<std::string>;

using Dataset = std::variant<Tensor, std::string, Texts>;
using Datasets = std::map<std::string, Dataset>;

/// A table that is written a megabyte at a time.
struct StreamedTable {
  Shape shape;
  DType dtype;  ///< Float32 or Float64
  std::function<Tensor(RowRange)> rows;
};
using StreamedTables = std::map<std::string, StreamedTable>;

/// Picks the rows to read of a dataset of numbers that has any. None stands for all.
using RowFilter =
    std::function<std::optional<RowRange>(const std::string& path, const Shape& shape)>;

/// Replaces the file atomically. Half tensors are stored as float32, and every byte that matters is
/// under a checksum. Text holds no zero byte. `attributes` belong to the root.
void write_hdf5(const std::filesystem::path& path, const std::map<std::string, int64_t>& attributes,
                const Datasets& datasets, const StreamedTables& tables = {});

/// None if the root has no such attribute.
std::optional<int64_t> read_hdf5_attribute(const std::filesystem::path& path,
                                           const std::string& name);

/// The datasets at or under these paths of the root, or all if none is given. Tensors are on the
/// CPU. It follows no link, and passes over datasets that hold neither numbers nor text.
Datasets read_hdf5(const std::filesystem::path& path, const std::vector<std::string>& roots = {},
                   const RowFilter& rows_of = {});

/// Any name as one part of a path, and back. It escapes as URLs do.
std::string path_part(std::string_view name);
std::string name_of_part(std::string_view part);

}  // namespace gnn::detail
