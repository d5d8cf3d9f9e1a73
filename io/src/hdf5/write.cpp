// The file is built in memory and then written in one piece: after a failed write to a disk, HDF5
// can neither close the file nor let the process exit without a crash. Streamed tables are left
// empty here.

#include <cstdlib>
#include <set>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "io/internal/file.h"
#include "io/internal/hdf5/file.h"
#include "io/src/hdf5/library.h"
#include "io/src/hdf5/streamed_tables.h"

namespace gnn::detail {
namespace {

/// Data up to this size lies in its dataset's header, under that header's checksum.
constexpr size_t kMaxCompactBytes = 60'000;

void write_attribute(const Hdf5Calls& h5, hid_t object, const char* name, int64_t value) {
  const Hdf5Id attribute = h5.own(H5Acreate2(
      object, name, H5T_NATIVE_INT64, h5.own(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  h5(H5Awrite(attribute, H5T_NATIVE_INT64, &value));
}

/// The memory of HDF5's core driver, which outlives the file, and so needs no copy.
class FileImage {
 public:
  FileImage() = default;
  ~FileImage() { std::free(memory_); }
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;

  H5FD_file_image_callbacks_t callbacks() {
    return {.image_realloc = resize,
            .image_free = [](void*, H5FD_file_image_op_t, void*) { return 0; },
            .udata_copy = [](void* image) { return image; },
            .udata_free = [](void*) { return 0; },
            .udata = this};
  }

  std::string_view first(size_t bytes) const {
    return {static_cast<const char*>(memory_), std::min(bytes, size_)};
  }

 private:
  static void* resize(void*, size_t size, H5FD_file_image_op_t, void* self) {
    auto& image = *static_cast<FileImage*>(self);
    void* grown = std::realloc(image.memory_, size);
    if (grown == nullptr) return nullptr;
    image.size_ = size;
    return image.memory_ = grown;
  }

  void* memory_ = nullptr;
  size_t size_ = 0;
};

class Writer {
 public:
  Writer(const Hdf5Calls& h5, hid_t file)
      : h5_(h5), file_(file), links_(h5.own(H5Pcreate(H5P_LINK_CREATE))) {
    h5(H5Pset_char_encoding(links_, H5T_CSET_UTF8));
  }

  void write(const std::string& path, const Tensor& tensor) {
    const Tensor host = contiguous(tensor.detach().to(Device::cpu()),
                                   is_half(tensor.dtype()) ? DType::Float32 : tensor.dtype());
    write(path, h5_.type_of(host.dtype()), host.shape(), address(host));
  }

  void write(const std::string& path, const std::string& text) {
    require_text(text);
    write_text(path, text.size() + 1, {}, text.c_str());
    if (text.size() + 1 > kMaxCompactBytes) annotate(path, kCrcAttribute, crc_of(text));
  }

  // HDF5's strings of varying length lie outside the checksums. So a list is padded to one length,
  // which any program reads as strings, or is joined where padding would waste much.
  void write(const std::string& path, const Texts& texts) {
    constexpr size_t kFreePaddingBytes = 4096;
    size_t width = 1, bytes = 0;
    for (const std::string& text : texts) {
      require_text(text);
      width = std::max(width, text.size() + 1);
      bytes += text.size() + 1;
    }
    if (texts.size() * width > bytes + bytes / 2 + kFreePaddingBytes) {
      return write_joined(path, texts);
    }
    std::string padded(texts.size() * width, '\0');
    for (size_t i = 0; i < texts.size(); ++i) texts[i].copy(&padded[i * width], width);
    write_text(path, width, {std::ssize(texts)}, padded.data());
  }

  void write(const std::string& path, const StreamedTable& table) {
    write(path, h5_.type_of(table.dtype), table.shape, nullptr);
  }

 private:
  void require_text(const std::string& text) const {
    if (text.find('\0') == std::string::npos) return;
    h5_.fail_with(fmt::format("the text {} holds a zero byte", excerpt(text)));
  }

  void annotate(const std::string& path, const char* name, int64_t value) const {
    write_attribute(h5_, h5_.own(H5Oopen(file_, path.c_str(), H5P_DEFAULT)), name, value);
  }

  void write_joined(const std::string& path, const Texts& texts) {
    std::string joined;
    for (const std::string& text : texts) joined.append(text.c_str(), text.size() + 1);
    write(path, H5T_NATIVE_UINT8, {std::ssize(joined)}, joined.data());
    annotate(path, kTextCountAttribute, std::ssize(texts));
  }

  void write_text(const std::string& path, size_t width, const Shape& shape, const char* letters) {
    const Hdf5Id type = h5_.own(H5Tcreate(H5T_STRING, width));
    h5_(H5Tset_cset(type, H5T_CSET_UTF8));
    write(path, type, shape, letters);
  }

  // With no times in the file, equal runs give equal bytes.
  void create_groups(const std::string& path) {
    for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      const std::string group = path.substr(0, end + 1);
      if (!groups_.insert(group).second) continue;
      const Hdf5Id creation = h5_.own(H5Pcreate(H5P_GROUP_CREATE));
      h5_(H5Pset_obj_track_times(creation, false));
      h5_.own(H5Gcreate2(file_, path.substr(0, end).c_str(), links_, creation, H5P_DEFAULT));
    }
  }

  void write(const std::string& path, hid_t type, const Shape& shape, const void* elements) {
    create_groups(path);
    const std::vector<hsize_t> sizes(shape.begin(), shape.end());
    const auto dims = static_cast<int>(sizes.size());
    const size_t bytes = element_count(shape) * H5Tget_size(type);
    const Hdf5Id creation = h5_.own(H5Pcreate(H5P_DATASET_CREATE));
    h5_(H5Pset_obj_track_times(creation, false));
    if (bytes <= kMaxCompactBytes) {
      h5_(H5Pset_layout(creation, H5D_COMPACT));
    } else if (dims > 0) {
      h5_(H5Pset_chunk(creation, dims, chunk_of(sizes, bytes).data()));
      // Deflate at level 0 compresses nothing, and adds a header and an Adler-32 checksum. HDF5's
      // own Fletcher-32 would pass a chunk that is all zeros.
      const unsigned level = 0;
      h5_(H5Pset_filter(creation, H5Z_FILTER_DEFLATE, H5Z_FLAG_MANDATORY, 1, &level));
    }
    const Hdf5Id space = h5_.own(H5Screate_simple(dims, sizes.data(), nullptr));
    const Hdf5Id dataset =
        h5_.own(H5Dcreate2(file_, path.c_str(), type, space, links_, creation, H5P_DEFAULT));
    if (bytes == 0 || elements == nullptr) return;
    h5_(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements));
  }

  const Hdf5Calls& h5_;
  hid_t file_;
  Hdf5Id links_;
  std::set<std::string> groups_;
};

size_t build(Hdf5Calls& h5, FileImage& image, const std::map<std::string, int64_t>& attributes,
             const Datasets& datasets, const StreamedTables& tables) {
  const Hdf5Id access = h5.own(H5Pcreate(H5P_FILE_ACCESS));
  // 1.10 is the first format with a checksum on every index.
  h5(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  h5(H5Pset_fapl_core(access, kChunkBytes, false));
  // With no cache of chunks, a failure shows in the call that writes them.
  h5(H5Pset_cache(access, 0, 0, 0, 0));
  H5FD_file_image_callbacks_t callbacks = image.callbacks();
  h5(H5Pset_file_image_callbacks(access, &callbacks));
  const Hdf5Id creation = h5.own(H5Pcreate(H5P_FILE_CREATE));
  h5(H5Pset_obj_track_times(creation, false));
  // The driver would first read a file of this name, if there could be one.
  const Hdf5Id file = h5.own(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, creation, access));

  for (const auto& [name, value] : attributes) write_attribute(h5, file, name.c_str(), value);
  Writer writer(h5, file);
  for (const auto& entry : datasets) {
    h5.now_at(entry.first);
    std::visit([&](const auto& content) { writer.write(entry.first, content); }, entry.second);
  }
  for (const auto& [path, table] : tables) writer.write(path, table);
  h5(H5Fflush(file, H5F_SCOPE_GLOBAL));
  return h5(H5Fget_file_image(file, nullptr, 0));
}

}  // namespace

void write_hdf5(const std::filesystem::path& path, const std::map<std::string, int64_t>& attributes,
                const Datasets& datasets, const StreamedTables& tables) {
  FileImage image;
  size_t bytes = 0;
  {
    Hdf5Calls h5(path.string(), "cannot be written");
    bytes = build(h5, image, attributes, datasets, tables);
  }
  if (tables.empty()) return write_file_atomically(path, image.first(bytes));
  write_file_atomically(path, image.first(bytes), [&](const std::filesystem::path& partial) {
    fill_tables(partial, path.string(), tables);
  });
}

}  // namespace gnn::detail
