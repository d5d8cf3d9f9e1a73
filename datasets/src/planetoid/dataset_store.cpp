#include "datasets/src/planetoid/dataset_store.h"

#include <gnn/datasets/error.h>

#include <cstdio>
#include <cstdlib>

#include "datasets/src/planetoid/download.h"
#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/pickle.h"

namespace gnn::detail {
namespace {

namespace fs = std::filesystem;

bool is_offline() {
  const std::string value = environment_variable("GNN_OFFLINE");
  return !value.empty() && value != "0";
}

void keep(const std::vector<fs::path>& folders, const std::string& name, std::string_view bytes) {
  for (const fs::path& folder : folders) {
    try {
      return write_file_atomically(folder / name, bytes);
    } catch (const Error&) {
      if (&folder == &folders.back()) throw;
    }
  }
}

DatasetUnavailable unavailable(const DatasetStore& store, const std::string& name,
                               std::string_view reason) {
  std::string folders;
  for (const fs::path& folder : store.folders) {
    folders += (folders.empty() ? "" : " or ") + folder.string();
  }
  return DatasetUnavailable(
      fmt::format("{}: {} is missing and could not be fetched ({}). Put {} from {} into {}",
                  store.dataset, name, reason, store.file_names, store.base_url, folders));
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<fs::path> default_folders(std::string_view collection) {
  const fs::path data = environment_variable("GNN_DATA_DIR");
  const fs::path cache = environment_variable("XDG_CACHE_HOME");
  const fs::path home = environment_variable("HOME");
  std::vector<fs::path> folders;
  if (!data.empty()) folders.push_back(data / collection);
  if (cache.is_absolute()) {  // the XDG specification says to ignore a relative one
    folders.push_back(cache / "gnn" / collection);
  } else if (!home.empty()) {
    folders.push_back(home / ".cache" / "gnn" / collection);
  }
  return folders;
}

void DatasetStore::read(const std::string& name, std::string_view sha256,
                        const Parser& parse) const {
  if (folders.empty()) {
    throw DatasetUnavailable(fmt::format(
        "{}: there is no folder for its files, since HOME is not set. Set GNN_DATA_DIR", dataset));
  }
  for (const fs::path& folder : folders) {
    const fs::path path = folder / name;
    std::error_code unreachable;
    if (!fs::exists(path, unreachable)) continue;
    try {
      return parse(read_file(path, kMaxPickleBytes), path.string());
    } catch (const Error& error) {
      throw Error(fmt::format("{}. Replace the file, or delete it to download it", error.what()));
    }
  }
  if (is_offline()) throw unavailable(*this, name, "GNN_OFFLINE forbids downloads");

  const std::string url = base_url + (base_url.ends_with('/') ? "" : "/") + name;
  std::fprintf(stderr, "Downloading %s\n", url.c_str());
  try {
    const std::string bytes = download(url, sha256, timeout);
    parse(bytes, url);
    keep(folders, name, bytes);
  } catch (const Error& error) {
    throw unavailable(*this, name, error.what());
  }
}

}  // namespace gnn::detail
