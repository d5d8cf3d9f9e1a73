// An .npz file is a zip of .npy files.

#include <zip.h>

#include <list>

#include "gnn/internal/base/check.h"
#include "io/internal/archive.h"
#include "io/internal/file.h"
#include "io/internal/npy.h"

namespace gnn {

using namespace detail;

StateDict read_npz(const std::filesystem::path& path) {
  const Archive archive(path);
  StateDict arrays;
  for (const std::string& name : archive.names()) {
    if (!name.ends_with(".npy") || holds_none(*archive.open(name))) continue;
    arrays.emplace_back(name.substr(0, name.size() - 4), detail::read_npy(*archive.open(name)));
  }
  return arrays;
}

void write_npz(const std::filesystem::path& path, const StateDict& arrays) {
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> buffer(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip(
      zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  GNN_CHECK(zip != nullptr, path.string(), "cannot be written: there is no memory");
  zip_source_keep(buffer.get());
  const auto require = [&](bool succeeded) {
    GNN_CHECK(succeeded, path.string(), "cannot be written: {}", zip_strerror(zip.get()));
  };
  // libzip reads them when it closes the archive.
  std::list<std::string> members;
  for (const auto& [name, array] : arrays) {
    const std::string& bytes = members.emplace_back(npy_bytes(array));
    zip_source_t* source = zip_source_buffer(zip.get(), bytes.data(), bytes.size(), 0);
    const zip_int64_t place = zip_file_add(zip.get(), (name + ".npy").c_str(), source, 0);
    if (place < 0) zip_source_free(source);
    require(place >= 0 && zip_set_file_compression(zip.get(), place, ZIP_CM_STORE, 0) == 0);
  }
  require(zip_close(zip.get()) == 0);
  std::ignore = zip.release();
  zip_stat_t facts;
  GNN_CHECK(zip_source_stat(buffer.get(), &facts) == 0 && zip_source_open(buffer.get()) == 0,
            path.string(), "cannot be written: there is no array");
  std::string bytes(facts.size, '\0');
  zip_source_read(buffer.get(), bytes.data(), bytes.size());
  write_file_atomically(path, bytes);
}

}  // namespace gnn
