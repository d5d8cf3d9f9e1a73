#include <bitset>
#include <cstring>
#include <memory_resource>

#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/file.h"
#include "io/internal/hdf5/file.h"
#include "io/internal/input.h"
#include "io/src/callback_error.h"
#include "io/src/hdf5/library.h"

namespace gnn::detail {
namespace {

constexpr int kMaxDepth = 16;
constexpr size_t kMaxPathBytes = 4096;
constexpr const char* kTooMuchData = "it states more data than the file can hold";

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path)
      : bytes_left_(static_cast<double>(kMaxExpansion * readable_size(path))),
        h5_(path.string(), "is damaged, or is not an HDF5 file"),
        file_(open(path)) {}

  std::optional<int64_t> attribute(const std::string& name) {
    h5_.now_at(name);
    return attribute_of(file_, name.c_str());
  }

  Datasets datasets(const std::vector<std::string>& roots, const RowFilter& rows_of) {
    Datasets found;
    for (const std::string& path : paths()) {
      const auto holds = [&](const std::string& root) {
        return (path + '/').starts_with(root + '/');
      };
      if (!roots.empty() && std::ranges::none_of(roots, holds)) continue;
      h5_.now_at(path);
      const Hdf5Id object = h5_.own(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
      if (H5Iget_type(object) != H5I_DATASET) continue;
      if (auto dataset = read(object, path, rows_of)) found.emplace(path, std::move(*dataset));
    }
    return found;
  }

 private:
  Hdf5Id open(const std::filesystem::path& path) const {
    const Hdf5Id access = h5_.own(H5Pcreate(H5P_FILE_ACCESS));
    // Files are replaced, never changed, and many network file systems have no locks.
    h5_(H5Pset_file_locking(access, false, true));
    return h5_.own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  }

  std::optional<int64_t> attribute_of(hid_t object, const char* name) const {
    if (h5_(H5Aexists(object, name)) == 0) return std::nullopt;
    const Hdf5Id attribute = h5_.own(H5Aopen(object, name, H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(h5_.own(H5Aget_space(attribute))) != 1) {
      h5_.fail_with("it is not one number");
    }
    int64_t value = 0;
    h5_(H5Aread(attribute, H5T_NATIVE_INT64, &value));
    return value;
  }

  std::vector<std::string> paths() {
    struct Walk {
      std::vector<std::string> paths;
      const char* fault = nullptr;
      CallbackError error;
    } walk;
    const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* data) {
      Walk& so_far = *static_cast<Walk*>(data);
      if (!so_far.error.run([&] { so_far.paths.emplace_back(path); })) return 1;
      const std::string& added = so_far.paths.back();
      if (link->type != H5L_TYPE_HARD) so_far.fault = "it has a link, and links are not followed";
      if (std::ranges::count(added, '/') > kMaxDepth) so_far.fault = "its groups nest too deeply";
      if (added.size() > kMaxPathBytes) so_far.fault = "a path is past the limit of 4096 bytes";
      return so_far.fault != nullptr ? 1 : 0;
    };
    if (h5_(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_NATIVE, note, &walk)) > 0) {
      walk.error.rethrow();
      h5_.now_at(walk.paths.back());
      h5_.fail_with(walk.fault);
    }
    return std::move(walk.paths);
  }

  void check_filters(hid_t creation) const {
    std::bitset<H5Z_FILTER_SCALEOFFSET + 1> used;
    for (int i = 0; i < h5_(H5Pget_nfilters(creation)); ++i) {
      const size_t filter =
          h5_(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr));
      // For any other, HDF5 would load each library in its folder of plugins.
      if (filter == H5Z_FILTER_NONE || filter >= used.size()) {
        h5_.fail_with(fmt::format(
            "it needs the filter {}, and plugins are not loaded; compress it with gzip", filter));
      }
      if (used[filter])
        h5_.fail_with("it applies one filter twice, which has no bound on its size");
      used[filter] = true;
    }
  }

  // The smallest read takes a whole chunk, which may be larger than its dataset.
  void check_chunk(hid_t creation, size_t element_bytes) const {
    std::vector<hsize_t> sizes(H5S_MAX_RANK);
    sizes.resize(h5_(H5Pget_chunk(creation, H5S_MAX_RANK, sizes.data())));
    auto bytes = static_cast<double>(element_bytes);
    for (const hsize_t size : sizes) bytes *= static_cast<double>(size);
    if (bytes > bytes_left_) h5_.fail_with(kTooMuchData);
  }

  Shape checked_shape(hid_t dataset, size_t element_bytes) {
    const Hdf5Id creation = h5_.own(H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) == H5D_VIRTUAL || h5_(H5Pget_external_count(creation)) > 0) {
      h5_.fail_with("its data lies in another file");
    }
    check_filters(creation);
    if (H5Pget_layout(creation) == H5D_CHUNKED) check_chunk(creation, element_bytes);
    const Hdf5Id space = h5_.own(H5Dget_space(dataset));
    std::vector<hsize_t> sizes(h5_(H5Sget_simple_extent_ndims(space)));
    h5_(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
    if (sizes.size() > kMaxDims) h5_.fail_with(fmt::format("it has over {} dimensions", kMaxDims));
    if (H5Sget_simple_extent_type(space) == H5S_NULL) h5_.fail_with("it has no shape");
    auto bytes = static_cast<double>(element_bytes);
    for (const hsize_t size : sizes) bytes *= static_cast<double>(size);
    bytes_left_ -= bytes;
    if (bytes_left_ < 0) h5_.fail_with(kTooMuchData);
    return {sizes.begin(), sizes.end()};
  }

  void read_into(void* memory, hid_t dataset, hid_t type) const {
    h5_(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory));
  }

  void read_rows_into(void* memory, hid_t dataset, hid_t type, const Shape& shape,
                      std::optional<RowRange> rows) const {
    if (!rows) return read_into(memory, dataset, type);
    const Hdf5Id space = h5_.own(H5Dget_space(dataset));
    h5_(H5Dread(dataset, type, h5_.select_rows(space, shape, *rows), space, H5P_DEFAULT, memory));
  }

  Texts read_texts(hid_t dataset, hid_t type, size_t count) {
    Texts texts;
    if (count == 0) return texts;
    if (h5_(H5Tis_variable_str(type)) == 0) {
      const size_t width = H5Tget_size(type);
      std::string padded(count * width, '\0');
      read_into(padded.data(), dataset, type);
      for (size_t i = 0; i < count; ++i) {
        texts.emplace_back(&padded[i * width], strnlen(&padded[i * width], width));
      }
      return texts;
    }
    return read_varying_texts(dataset, type, count);
  }

  // Many strings may name the same stored text, so each is counted as HDF5 asks for its memory.
  Texts read_varying_texts(hid_t dataset, hid_t type, size_t count) {
    struct Room {
      double& bytes_left;
      std::pmr::monotonic_buffer_resource memory;
    } room{bytes_left_};
    const auto take = [](size_t bytes, void* data) -> void* {
      Room& from = *static_cast<Room*>(data);
      from.bytes_left -= static_cast<double>(bytes);
      try {
        return from.bytes_left < 0 ? nullptr : from.memory.allocate(bytes, 1);
      } catch (const std::bad_alloc&) {
        return nullptr;
      }
    };
    const Hdf5Id transfer = h5_.own(H5Pcreate(H5P_DATASET_XFER));
    h5_(H5Pset_vlen_mem_manager(
        transfer, take, &room, [](void*, void*) {}, nullptr));
    std::vector<char*> pointers(count);
    const herr_t status =
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, transfer, static_cast<void*>(pointers.data()));
    if (bytes_left_ < 0) h5_.fail_with(kTooMuchData);
    h5_(status);
    Texts texts;
    for (const char* letters : pointers) texts.emplace_back(letters != nullptr ? letters : "");
    return texts;
  }

  Texts read_joined_texts(hid_t dataset, size_t bytes, int64_t count) const {
    std::string joined(bytes, '\0');
    if (bytes > 0) read_into(joined.data(), dataset, H5T_NATIVE_UINT8);
    if (!joined.ends_with('\0') || std::ranges::count(joined, '\0') != count) {
      h5_.fail_with(fmt::format("it does not hold the {} texts that it states", count));
    }
    Texts texts;
    texts.reserve(count);
    for (size_t at = 0; at < bytes; at += texts.back().size() + 1) texts.emplace_back(&joined[at]);
    return texts;
  }

  Dataset checked_texts(hid_t dataset, Texts texts) const {
    if (texts.size() != 1) return texts;
    const std::optional<int64_t> crc = attribute_of(dataset, kCrcAttribute);
    if (crc && *crc != crc_of(texts[0])) h5_.fail_with("its text does not match its checksum");
    return std::move(texts[0]);
  }

  std::optional<Dataset> read(hid_t dataset, const std::string& path, const RowFilter& rows_of) {
    const Hdf5Id type = h5_.own(H5Dget_type(dataset));
    const H5T_class_t kind = H5Tget_class(type);
    const size_t element_bytes = H5Tget_size(type);
    const Shape shape = checked_shape(dataset, element_bytes);
    if (kind == H5T_STRING) {
      return checked_texts(dataset, read_texts(dataset, type, element_count(shape)));
    }
    if (const auto count = attribute_of(dataset, kTextCountAttribute)) {
      return checked_texts(dataset, read_joined_texts(dataset, element_count(shape), *count));
    }
    const auto rows = rows_of && !shape.empty() ? rows_of(path, shape) : std::nullopt;
    const Shape kept = rows ? with_rows(shape, rows->count) : shape;
    DType dtype = kind == H5T_ENUM                ? DType::Bool
                  : element_bytes > sizeof(float) ? DType::Float64
                                                  : DType::Float32;
    if (kind == H5T_INTEGER) {
      const bool is_int32 = element_bytes == sizeof(int32_t) && H5Tget_sign(type) == H5T_SGN_2;
      dtype = is_int32 ? DType::Int32 : DType::Int64;
    } else if (kind != H5T_FLOAT && kind != H5T_ENUM) {
      return std::nullopt;
    }
    Tensor values = empty(kept, dtype);
    if (values.numel() > 0)
      read_rows_into(address(values), dataset, h5_.type_of(dtype), shape, rows);
    if (dtype == DType::Bool) {
      const std::span flags(address<uint8_t>(values), values.numel());
      if (std::ranges::any_of(flags, [](uint8_t flag) { return flag > 1; })) {
        h5_.fail_with("it is an enumeration of more than true and false");
      }
    }
    return values;
  }

  double bytes_left_;
  Hdf5Calls h5_;
  Hdf5Id file_;
};

}  // namespace

std::optional<int64_t> read_hdf5_attribute(const std::filesystem::path& path,
                                           const std::string& name) {
  return Reader(path).attribute(name);
}

Datasets read_hdf5(const std::filesystem::path& path, const std::vector<std::string>& roots,
                   const RowFilter& rows_of) {
  return Reader(path).datasets(roots, rows_of);
}

}  // namespace gnn::detail
