// Before 1.6, torch.save wrote five pickles in a row: a magic number, a version, facts about the
// machine, the object, and the keys of its storages. The storages follow in that order, each as a
// count and its elements, little-endian on every machine.

#include <algorithm>
#include <array>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/src/pickle/torch_tensors.h"

namespace gnn::detail {
namespace {

constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr int64_t kLegacyVersion = 1001;

void skip_bytes(Input& input, uint64_t count) {
  input.require_bytes(count);
  std::array<char, 1 << 14> unused;
  for (uint64_t done = 0; done < count; done += unused.size()) {
    input.read(unused.data(), std::min<uint64_t>(unused.size(), count - done));
  }
}

/// Of every storage, wanted or not, since only its class tells where the next one starts.
std::map<std::string_view, PickledStorage> storages_in(const Pickle& pickle) {
  std::map<std::string_view, PickledStorage> storages;
  for (uint32_t place = 0; place < pickle.num_objects(); ++place) {
    const PickleValue value(pickle, place);
    if (value.kind() != PickleKind::Persistent) continue;
    // The other ids hold the source code of a Module's class.
    if (value.persistent_id()[0].string() != "storage") continue;
    const PickledStorage storage(value.persistent_id());
    const PickledStorage& first = storages.try_emplace(storage.key, storage).first->second;
    GNN_CHECK(first.bytes(value.file()) == storage.bytes(value.file()), value.file(),
              "is damaged: the storage {} has two sizes", excerpt(storage.key));
  }
  return storages;
}

}  // namespace

StateDict read_torch_legacy(const std::filesystem::path& path, DType widest, TorchTensors which) {
  const std::string file = path.string();
  // What precedes the number depends on the pickle's protocol.
  GNN_CHECK(file_start(path).find(kLegacyMagic) != std::string::npos, file,
            "is a pickle, but not from torch.save; load it in Python and {}", kHowToSaveWeights);
  // Only parsing tells where the pickles end.
  const std::string start = open_file(path)->read(std::min(readable_size(path), kMaxPickleBytes));
  size_t offset = 0;
  const auto next_pickle = [&] {
    auto pickle = std::make_unique<const Pickle>(start, file, std::nullopt, offset);
    offset += pickle->num_bytes();
    return pickle;
  };
  next_pickle();
  const int64_t version = next_pickle()->root().integer();
  GNN_CHECK(version == kLegacyVersion, file, "has version {} of torch.save's old format, not {}",
            version, kLegacyVersion);
  next_pickle();
  const auto object = next_pickle();
  const auto keys = next_pickle();

  PickledTensors tensors(*object, which, widest);
  auto unread = storages_in(*object);
  const InputPtr input = open_file(path);
  skip_bytes(*input, offset);
  for (size_t i = 0; i < keys->root().size(); ++i) {
    const std::string_view key = keys->root()[i].string();
    const auto storage = unread.extract(key);
    GNN_CHECK(!storage.empty(), file, "is damaged: it lists the storage {} twice, or never uses it",
              excerpt(key));
    int64_t elements = 0;
    input->read(reinterpret_cast<char*>(&elements), sizeof(elements));
    GNN_CHECK(elements == storage.mapped().elements, file,
              "is damaged: the storage {} has {} elements, and {} are due", excerpt(key), elements,
              storage.mapped().elements);
    if (tensors.needs(key)) {
      tensors.read_storage(key, *input, false);
    } else {
      skip_bytes(*input, storage.mapped().bytes(file));
    }
  }
  return tensors.state_dict();
}

}  // namespace gnn::detail
