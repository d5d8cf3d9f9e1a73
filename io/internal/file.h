#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace gnn::detail {

/// Throws unless it is a regular file that can be read.
uint64_t readable_size(const std::filesystem::path& path);

/// Whether writing there would replace something. An empty file, as mktemp leaves, counts as none.
bool is_taken(const std::filesystem::path& path);

/// The whole file. One of more than `max_bytes` is refused before it is read.
std::string read_file(const std::filesystem::path& path, uint64_t max_bytes);

/// The first few bytes, which tell a file's format.
std::string file_start(const std::filesystem::path& path);

inline constexpr std::string_view kZipMagic = "PK\3\4";
inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr std::string_view kHdf5Magic = "\x89HDF";

/// Writes beside `path`, syncs and renames, so that no reader ever sees a part, even after a crash.
/// Creates the folder. `amend` may change the new file before it takes its place.
///
/// A symbolic link is followed, and stays. The file keeps its mode, and its owner and group as far
/// as this process may give them. A pipe or a device is written to as it is.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes,
                           const std::function<void(const std::filesystem::path&)>& amend = {});

/// Throws what write_file_atomically would, short of a full disk, and leaves `path` as it is.
void require_writable(const std::filesystem::path& path);

/// With an escape for each byte that is no plain ASCII.
std::string printable(std::string_view bytes);
/// The start of some bytes from a file, in quotes and fit to print in an error message.
std::string excerpt(std::string_view bytes);

}  // namespace gnn::detail
