#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace gnn::detail {

/// Deflate shrinks nothing by more than this.
inline constexpr uint64_t kMaxExpansion = 1032;

/// The bytes of a file, or of an archive's member, read once from the start.
class Input {
 public:
  virtual ~Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// Opens error messages.
  const std::string& name() const { return name_; }
  /// Exact, except after gunzip, where it is the most that will be given.
  uint64_t bytes_left() const { return bytes_left_; }
  /// What it takes on the disk.
  uint64_t stored_bytes() const { return stored_bytes_; }

  /// Gives fewer than `count` only at the end.
  size_t read_up_to(char* into, size_t count);
  void read(char* into, size_t count);
  /// Checks `count` before it allocates.
  std::string read(uint64_t count);
  void require_bytes(uint64_t count) const;
  /// An archive compares its checksum only here.
  void require_end();

 protected:
  Input(std::string name, uint64_t bytes, uint64_t stored_bytes)
      : name_(std::move(name)), bytes_left_(bytes), stored_bytes_(stored_bytes) {}
  /// Returns 0 at the end.
  virtual size_t read_some(char* into, size_t count) = 0;

 private:
  std::string name_;
  uint64_t bytes_left_, stored_bytes_;
};

using InputPtr = std::unique_ptr<Input>;

InputPtr open_file(const std::filesystem::path& path);

/// Decompresses an input whose name ends in ".gz", and returns any other as it is.
InputPtr gunzip_by_name(InputPtr input);

/// For a reader's handler of std::bad_alloc, which tells neither the file nor a size.
[[noreturn]] void throw_no_room_to_read(const std::filesystem::path& path);

}  // namespace gnn::detail
