#include "io/src/hdf5/streamed_tables.h"

#include <fcntl.h>
#include <unistd.h>

#include "gnn/internal/backend/scalars.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "io/src/hdf5/library.h"

namespace gnn::detail {
namespace {

std::vector<hsize_t> chunk_of_table(const StreamedTable& table) {
  const Shape& shape = table.shape;
  return chunk_of({shape.begin(), shape.end()}, element_count(shape) * size_of(table.dtype));
}

/// With whole chunks, and ample room for their checksums and index.
int64_t bytes_on_disk(const StreamedTable& table) {
  auto bytes = static_cast<int64_t>(size_of(table.dtype));
  for (size_t i = 0; const hsize_t size : chunk_of_table(table)) {
    bytes *= ceil_div(table.shape[i++], static_cast<int64_t>(size)) * static_cast<int64_t>(size);
  }
  return bytes + bytes / 1024 + (int64_t{1} << 16);
}

// A full disk must show before HDF5 writes, which it cannot recover from. It cuts off what is left.
void reserve(const std::filesystem::path& file, const std::string& name, int64_t bytes) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  const int error =
      descriptor < 0 ? errno : posix_fallocate(descriptor, lseek(descriptor, 0, SEEK_END), bytes);
  if (descriptor >= 0) close(descriptor);
  GNN_CHECK(error == 0, name, "cannot be written: {}", std::generic_category().message(error));
}

}  // namespace

void fill_tables(const std::filesystem::path& file, const std::string& name,
                 const StreamedTables& tables) {
  int64_t bytes = 0;
  for (const auto& [path, table] : tables) bytes += bytes_on_disk(table);
  reserve(file, name, bytes);

  Hdf5Calls h5(name, "cannot be written");
  const Hdf5Id access = h5.own(H5Pcreate(H5P_FILE_ACCESS));
  h5(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  h5(H5Pset_file_locking(access, false, true));
  h5(H5Pset_cache(access, 0, 0, 0, 0));
  const Hdf5Id opened = h5.own(H5Fopen(file.c_str(), H5F_ACC_RDWR, access));
  for (const auto& [path, table] : tables) {
    h5.now_at(path);
    const Hdf5Id dataset = h5.own(H5Dopen2(opened, path.c_str(), H5P_DEFAULT));
    const Hdf5Id space = h5.own(H5Dget_space(dataset));
    const auto step = static_cast<int64_t>(chunk_of_table(table)[0]);
    for (int64_t first = 0; first < table.shape[0]; first += step) {
      const RowRange range{first, std::min(step, table.shape[0] - first)};
      const Tensor rows = contiguous(table.rows(range), table.dtype);
      h5(H5Dwrite(dataset, h5.type_of(table.dtype), h5.select_rows(space, table.shape, range),
                  space, H5P_DEFAULT, address(rows)));
    }
  }
  h5(H5Fflush(opened, H5F_SCOPE_GLOBAL));
}

}  // namespace gnn::detail
