#include "io/src/hdf5/library.h"

#include <zlib.h>

#include <charconv>
#include <cstdlib>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/hdf5/file.h"

namespace gnn::detail {
namespace {

std::mutex library_mutex;

void silence() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

}  // namespace

int64_t crc_of(std::string_view text) {
  return static_cast<int64_t>(crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

// Chunks are stored whole, so the rows are shared out evenly among them.
std::vector<hsize_t> chunk_of(std::vector<hsize_t> sizes, size_t bytes) {
  for (hsize_t& size : sizes) {
    const size_t row_bytes = bytes / size;
    const hsize_t chunks = std::min<hsize_t>(size, (bytes + kChunkBytes - 1) / kChunkBytes);
    size = (size + chunks - 1) / chunks;
    bytes = row_bytes * size;
    if (size > 1) break;
  }
  return sizes;
}

Hdf5Calls::Hdf5Calls(std::string file, std::string failure)
    : lock_(library_mutex), file_(std::move(file)), failure_(std::move(failure)) {
  H5Eget_auto2(H5E_DEFAULT, &previous_report_, &previous_report_data_);
  silence();
  // After a damaged file, HDF5 would complain at exit of what it has leaked. This runs before that.
  [[maybe_unused]] static const int kRegistered = std::atexit(silence);
}

Hdf5Calls::~Hdf5Calls() { H5Eset_auto2(H5E_DEFAULT, previous_report_, previous_report_data_); }

Hdf5Id Hdf5Calls::type_of(DType dtype) const {
  if (dtype == DType::Float64) return own(H5Tcopy(H5T_NATIVE_DOUBLE));
  if (is_floating(dtype)) return own(H5Tcopy(H5T_NATIVE_FLOAT));
  if (is_integer(dtype)) {
    return own(H5Tcopy(dtype == DType::Int64 ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32));
  }
  const Hdf5Id flag = own(H5Tenum_create(H5T_NATIVE_INT8));
  for (const int8_t value : {0, 1}) {
    (*this)(H5Tenum_insert(flag, value == 0 ? "FALSE" : "TRUE", &value));
  }
  return own(H5Tcopy(flag));
}

Hdf5Id Hdf5Calls::select_rows(hid_t space, const Shape& shape, RowRange rows) const {
  std::vector<hsize_t> start(shape.size()), sizes(shape.begin(), shape.end());
  start[0] = rows.first;
  sizes[0] = rows.count;
  (*this)(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, sizes.data(), nullptr));
  return own(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
}

void Hdf5Calls::fail_with(std::string_view cause) const {
  fail(file_, "{}: {}{}", failure_, cause, at_.empty() ? "" : ", at " + excerpt(at_));
}

std::string Hdf5Calls::last_cause() {
  // HDF5 owns the text until its next call, so the callback has nothing to allocate.
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* cause) noexcept {
    if (depth == 0 && error->desc != nullptr) *static_cast<const char**>(cause) = error->desc;
    return 0;
  };
  const char* cause = "HDF5 gives no cause";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, static_cast<void*>(&cause));
  return cause;
}

std::string path_part(std::string_view name) {
  if (name.empty()) return "%";
  std::string part;
  for (const char letter : name) {
    const bool is_special = letter == '/' || letter == '%' || letter == '\0' || name == ".";
    part += is_special ? fmt::format("%{:02X}", int{letter}) : std::string(1, letter);
  }
  return part;
}

std::string name_of_part(std::string_view part) {
  if (part == "%") return "";
  std::string name;
  for (size_t i = 0; i < part.size(); ++i) {
    auto letter = static_cast<unsigned char>(part[i]);
    if (letter == '%' && i + 2 < part.size()) {
      i = std::from_chars(&part[i + 1], &part[i + 2] + 1, letter, 16).ptr - part.data() - 1;
    }
    name += static_cast<char>(letter);
  }
  return name;
}

}  // namespace gnn::detail
