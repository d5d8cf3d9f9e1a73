#include "pipeline/src/training/output_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gnn/base/error.h>
#include <sys/file.h>
#include <unistd.h>

#include <utility>

namespace gnn::pipeline {

OutputLock::OutputLock(const std::filesystem::path& output, int descriptor)
    : descriptor_(descriptor) {
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  close(descriptor);
  throw Error(
      fmt::format("{}: another run is writing there; wait for it to end, or name another output",
                  output.string()));
}

OutputLock OutputLock::of_folder(const std::filesystem::path& folder) {
  std::error_code shows_on_writing;
  std::filesystem::create_directories(folder, shows_on_writing);
  return {folder, open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
}

OutputLock OutputLock::of_file(const std::filesystem::path& file) {
  std::filesystem::path hidden = std::filesystem::weakly_canonical(file);
  hidden.replace_filename('.' + hidden.filename().string() + ".lock");
  OutputLock lock(file, open(hidden.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  lock.own_file_ = hidden;
  return lock;
}

OutputLock::OutputLock(OutputLock&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), own_file_(std::move(other.own_file_)) {}

OutputLock::~OutputLock() {
  if (descriptor_ < 0) return;
  if (!own_file_.empty()) unlink(own_file_.c_str());
  close(descriptor_);
}

}  // namespace gnn::pipeline
