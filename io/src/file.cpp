#include "io/internal/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>

#include "gnn/internal/base/check.h"
#include "io/internal/input.h"

namespace gnn::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_error() { return {errno, std::generic_category()}; }

using FileStatus = struct stat;

/// Of what `path` leads to, through any links. None if there is nothing yet.
std::optional<FileStatus> status_of(const fs::path& path, std::error_code& error) {
  FileStatus status = {};
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT) error = last_error();
  return std::nullopt;
}

/// Unlike fs::canonical, it follows a link to a file that does not exist yet.
fs::path behind_links(fs::path path, std::error_code& error) {
  for (std::error_code absent; !error && fs::is_symlink(path, absent);) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

std::error_code write_all(int descriptor, std::string_view bytes, bool syncs) {
  const File file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"));
  const bool written = file &&
                       std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                       std::fflush(file.get()) == 0 && (!syncs || fsync(descriptor) == 0);
  return written ? std::error_code() : last_error();
}

std::error_code copy_access(const FileStatus& old, const fs::path& path) {
  // Only root can give a file away. If even the group is lost, its rights go to no other.
  const bool keeps_group = chown(path.c_str(), old.st_uid, old.st_gid) == 0 ||
                           chown(path.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
  const mode_t mode = old.st_mode & (S_IRWXU | S_IRWXO | (keeps_group ? S_IRWXG : 0));
  // Some file systems have no modes to change.
  return chmod(path.c_str(), mode) == 0 || errno == EPERM || errno == ENOTSUP ? std::error_code()
                                                                              : last_error();
}

/// Removes its file, if that is still there.
struct Partial {
  fs::path path;

  ~Partial() {
    std::error_code ignored;
    fs::remove(path, ignored);
  }
};

/// The place that a path to write to leads to, and what is there now.
struct Destination {
  explicit Destination(const fs::path& given) : name(given.string()) {
    std::error_code error;
    old = status_of(given, error);
    path = is_stream() ? given : behind_links(given, error);
    if (old && S_ISDIR(old->st_mode)) error = std::make_error_code(std::errc::is_a_directory);
    require(error);
  }

  /// A pipe or a device, whose place no file may take.
  bool is_stream() const { return old && !S_ISREG(old->st_mode) && !S_ISDIR(old->st_mode); }

  void require(std::error_code error) const {
    GNN_CHECK(!error, name, "cannot be written: {}", error.message());
  }

  /// With a name of its own, since several processes may be writing the same file.
  Partial partial() const {
    return {fmt::format("{}.{:08x}.part", path.string(), std::random_device()())};
  }

  void create(const Partial& file, std::string_view bytes) const {
    std::error_code error;
    if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
    require(error);
    // A replacement is private until it gets the old file's mode.
    const mode_t mode = old ? 0600 : 0666;
    require(write_all(open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), bytes,
                      true));
  }

  std::string name;
  std::optional<FileStatus> old;
  fs::path path;
};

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
  const Destination to(path);
  if (to.is_stream()) {
    if (amend) to.require(std::make_error_code(std::errc::invalid_seek));
    return to.require(write_all(open(path.c_str(), O_WRONLY | O_CLOEXEC), bytes, false));
  }
  const Partial partial = to.partial();
  to.create(partial, bytes);
  if (amend) {
    amend(partial.path);
    to.require(sync_to_disk(partial.path));
  }
  if (to.old) to.require(copy_access(*to.old, partial.path));
  std::error_code error;
  fs::rename(partial.path, to.path, error);
  to.require(error);
  // The rename lasts through a power cut only once its folder is synced. If that fails, the old
  // file may come back, but whole.
  std::ignore = sync_to_disk(to.path.parent_path() / ".");
}

void require_writable(const fs::path& path) {
  const Destination to(path);
  if (!to.is_stream()) to.create(to.partial(), "");
}

std::string printable(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    text += byte >= ' ' && byte <= '~' ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return text;
}

std::string excerpt(std::string_view bytes) {
  constexpr size_t kShownBytes = 60;
  return "'" + printable(bytes.substr(0, kShownBytes)) +
         (bytes.size() > kShownBytes ? "...'" : "'");
}

}  // namespace gnn::detail
