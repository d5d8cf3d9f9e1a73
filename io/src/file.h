#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gnn::detail {

/// The whole file. One of more than `max_bytes` is refused before it is read.
std::string read_file(const std::filesystem::path& path, uint64_t max_bytes);

/// Writes beside `path` and renames, so that no reader ever sees a part. Creates the folder.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

/// The start of some bytes from a file, in quotes and fit to print in an error message.
std::string excerpt(std::string_view bytes);

}  // namespace gnn::detail
