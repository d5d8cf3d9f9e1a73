#include "io/src/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <tuple>

#include "gnn/src/base/check.h"
#include "io/src/input.h"

namespace gnn::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_new_file(const fs::path& path, std::string_view bytes) {
  const File file(std::fopen(path.c_str(), "wbx"));
  const bool written = file &&
                       std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                       std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0;
  return written ? std::error_code() : last_error();
}

/// Removes its file, if that is still there.
struct Partial {
  fs::path path;

  ~Partial() {
    std::error_code ignored;
    fs::remove(path, ignored);
  }
};

template <class Finish>
void write_beside(const fs::path& path, std::string_view bytes, const Finish& finish) {
  // A name of its own, since several processes may be writing the same file.
  const Partial partial{fmt::format("{}.{:08x}.part", path.string(), std::random_device()())};
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (!error) error = write_new_file(partial.path, bytes);
  if (!error) finish(partial.path, error);
  GNN_CHECK(!error, path.string(), "cannot be written: {}", error.message());
}

std::error_code sync_to_disk(const fs::path& file_or_folder) {
  const int opened = open(file_or_folder.c_str(), O_RDONLY | O_CLOEXEC);
  const std::error_code error = opened < 0 || fsync(opened) != 0 ? last_error() : std::error_code();
  if (opened >= 0) close(opened);
  return error;
}

}  // namespace

uint64_t readable_size(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (!error && access(path.c_str(), R_OK) != 0) error = last_error();
  GNN_CHECK(!error, path.string(), "cannot be read: {}", error.message());
  return size;
}

std::string read_file(const fs::path& path, uint64_t max_bytes) {
  const uint64_t size = readable_size(path);
  GNN_CHECK(size <= max_bytes, path.string(), "has {} bytes, and the limit is {}", size, max_bytes);
  return open_file(path)->read(size);
}

bool is_taken(const fs::path& path) {
  return fs::exists(path) && !(fs::is_regular_file(path) && fs::is_empty(path));
}

std::string file_start(const fs::path& path) {
  constexpr uint64_t kBytes = 32;
  const InputPtr input = open_file(path);
  return input->read(std::min(input->bytes_left(), kBytes));
}

void write_file_atomically(const fs::path& path, std::string_view bytes,
                           const std::function<void(const fs::path&)>& amend) {
  write_beside(path, bytes, [&](const fs::path& partial, std::error_code& error) {
    if (amend) {
      amend(partial);
      error = sync_to_disk(partial);
    }
    if (!error) fs::rename(partial, path, error);
  });
  // The rename lasts through a power cut only once its folder is synced. If that fails, the old
  // file may come back, but whole.
  std::ignore = sync_to_disk(path.parent_path() / ".");
}

void require_writable(const fs::path& path) {
  write_beside(path, "", [&](const fs::path&, std::error_code& error) {
    if (fs::is_directory(path)) error = std::make_error_code(std::errc::is_a_directory);
  });
}

std::string excerpt(std::string_view bytes) {
  constexpr size_t kShownBytes = 60;
  std::string text = "'";
  for (const unsigned char byte : bytes.substr(0, kShownBytes)) {
    text += byte >= ' ' && byte <= '~' ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return text + (bytes.size() > kShownBytes ? "...'" : "'");
}

}  // namespace gnn::detail
