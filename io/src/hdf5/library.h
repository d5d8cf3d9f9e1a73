#pragma once

#include <gnn/ranks/ranks.h>
#include <hdf5.h>

#include <mutex>
#include <string>

namespace gnn::detail {

inline constexpr size_t kChunkBytes = size_t{1} << 20;

/// Marks bytes as a list of this many texts, each ended by a zero.
inline constexpr const char* kTextCountAttribute = "text_count";
/// On a long text, which can lie neither in a header nor in chunks, and so has no other checksum.
inline constexpr const char* kCrcAttribute = "crc32";

int64_t crc_of(std::string_view text);

/// The sizes of a chunk, for a dataset of these sizes and bytes.
std::vector<hsize_t> chunk_of(std::vector<hsize_t> sizes, size_t bytes);

/// Closes any of HDF5's objects.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {}
  ~Hdf5Id() { H5Idec_ref(id_); }
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// The use of HDF5 for one file. It keeps other threads out, since not every build of the library
/// does, and turns failures into exceptions in place of traces on stderr.
class Hdf5Calls {
 public:
  /// An error reads "file: failure: cause".
  Hdf5Calls(std::string file, std::string failure);
  ~Hdf5Calls();
  Hdf5Calls(const Hdf5Calls&) = delete;
  Hdf5Calls& operator=(const Hdf5Calls&) = delete;

  /// Returns a call's result unless it is negative.
  template <class Result>
  Result operator()(Result result) const {
    if (result < 0) fail_with(last_cause());
    return result;
  }
  Hdf5Id own(hid_t id) const { return Hdf5Id((*this)(id)); }

  /// How elements of this type lie in memory; half types as float32. Bool is h5py's enumeration.
  Hdf5Id type_of(DType dtype) const;

  /// Selects the rows in a dataset's `space`, and returns the space of those rows alone.
  Hdf5Id select_rows(hid_t space, const Shape& shape, RowRange rows) const;

  /// Names the dataset in later errors.
  void now_at(std::string path) { at_ = std::move(path); }
  [[noreturn]] void fail_with(std::string_view cause) const;

 private:
  static std::string last_cause();

  std::lock_guard<std::mutex> lock_;
  std::string file_, failure_, at_;
  H5E_auto2_t previous_report_ = nullptr;
  void* previous_report_data_ = nullptr;
};

}  // namespace gnn::detail
