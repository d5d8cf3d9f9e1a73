// torch.save writes a zip with NAME/data.pkl, whose tensors are views of the storages in
// NAME/data/.

#include <algorithm>

#include "gnn/internal/base/check.h"
#include "io/internal/archive.h"
#include "io/src/pickle/torch_tensors.h"

namespace gnn::detail {
namespace {

std::string folder_of_pickle(const Archive& archive) {
  const std::vector<std::string> names = archive.names();
  const auto pickle =
      std::ranges::find_if(names, [](const auto& name) { return name.ends_with("/data.pkl"); });
  GNN_CHECK(pickle != names.end(), archive.path().string(),
            "is a zip file with no data.pkl, so not from torch.save");
  return pickle->substr(0, pickle->rfind('/') + 1);
}

std::string read_torch_record(const Archive& archive, const std::string& name) {
  const InputPtr input = archive.open(name);
  GNN_CHECK(input->bytes_left() <= kMaxPickleBytes, input->name(),
            "has {} bytes, and the limit is {}", input->bytes_left(), kMaxPickleBytes);
  std::string bytes = input->read(input->bytes_left());
  input->require_end();
  return bytes;
}

}  // namespace

StateDict read_torch_zip(const std::filesystem::path& path, DType widest, TorchTensors which) {
  const Archive archive(path);
  const std::string folder = folder_of_pickle(archive);
  const bool big_endian = archive.has(folder + "byteorder") &&
                          read_torch_record(archive, folder + "byteorder") == "big";
  const std::string bytes = read_torch_record(archive, folder + "data.pkl");
  const Pickle pickle(bytes, path.string(), std::nullopt);
  PickledTensors tensors(pickle, which, widest);
  for (const std::string_view key : tensors.storage_keys()) {
    const InputPtr input = archive.open(fmt::format("{}data/{}", folder, key));
    tensors.read_storage(key, *input, big_endian);
    input->require_end();
  }
  return tensors.state_dict();
}

}  // namespace gnn::detail
