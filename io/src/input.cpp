#include "io/internal/input.h"

#include <zlib.h>

#include <fstream>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

class FileInput final : public Input {
 public:
  FileInput(const std::filesystem::path& path, uint64_t size)
      : Input(path.string(), size, size), stream_(path, std::ios::binary) {}

 private:
  size_t read_some(char* into, size_t count) override {
    stream_.read(into, static_cast<std::streamsize>(count));
    GNN_CHECK(stream_.good() || stream_.eof(), name(), "cannot be read");
    return stream_.gcount();
  }

  std::ifstream stream_;
};

class Gunzip final : public Input {
 public:
  explicit Gunzip(InputPtr source)
      : Input(source->name(), kMaxExpansion * source->stored_bytes() + kSlack,
              source->stored_bytes()),
        source_(std::move(source)) {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() override { inflateEnd(&stream_); }

 private:
  /// A zip may shrink a small, regular gzip file a second time.
  static constexpr uint64_t kSlack = uint64_t{1} << 26;

  size_t read_some(char* into, size_t count) override {
    const auto room = static_cast<uInt>(std::min<size_t>(count, UINT_MAX));
    stream_.next_out = reinterpret_cast<Bytef*>(into);
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(buffer_.data());
        stream_.avail_in = source_->read_up_to(buffer_.data(), buffer_.size());
        if (stream_.avail_in == 0 && is_between_streams_) break;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      GNN_CHECK(status == Z_OK || status == Z_STREAM_END, name(), "is not a whole gzip file: {}",
                stream_.msg != nullptr ? stream_.msg : "it is cut off");
      // As `cat a.gz b.gz` makes them.
      is_between_streams_ = status == Z_STREAM_END;
      if (is_between_streams_) inflateReset(&stream_);
    }
    return room - stream_.avail_out;
  }

  InputPtr source_;
  z_stream stream_ = {};
  std::string buffer_ = std::string(size_t{1} << 16, '\0');
  bool is_between_streams_ = false;
};

}  // namespace

size_t Input::read_up_to(char* into, size_t count) {
  size_t done = 0;
  while (done < count) {
    const size_t more = read_some(into + done, count - done);
    if (more == 0) break;
    GNN_CHECK(more <= bytes_left_, name_, "holds more than its size allows");
    bytes_left_ -= more;
    done += more;
  }
  return done;
}

void Input::read(char* into, size_t count) {
  require_bytes(count);
  GNN_CHECK(read_up_to(into, count) == count, name_, "is cut off");
}

std::string Input::read(uint64_t count) {
  require_bytes(count);
  std::string bytes(count, '\0');
  read(bytes.data(), count);
  return bytes;
}

void Input::require_bytes(uint64_t count) const {
  GNN_CHECK(count <= bytes_left_, name_, "is cut off or damaged: {} bytes are due, and {} are left",
            count, bytes_left_);
}

void Input::require_end() {
  char extra = 0;
  GNN_CHECK(read_up_to(&extra, 1) == 0, name_, "is damaged: it goes on after its data");
}

InputPtr open_file(const std::filesystem::path& path) {
  return std::make_unique<FileInput>(path, readable_size(path));
}

InputPtr gunzip_by_name(InputPtr input) {
  if (!lower_case(input->name()).ends_with(".gz")) return input;
  return std::make_unique<Gunzip>(std::move(input));
}

void throw_no_room_to_read(const std::filesystem::path& path) {
  std::error_code is_folder;
  const auto bytes = static_cast<double>(std::filesystem::file_size(path, is_folder));
  throw OutOfMemory(fmt::format(
      "{}: the host has no room for what {}; use a smaller file, or a machine with more memory",
      path.string(), is_folder ? "it holds" : fmt::format("its {:.1f} MB hold", bytes / 1e6)));
}

}  // namespace gnn::detail
