// torch.save writes a zip with NAME/data.pkl, whose tensors are views of the storages in
// NAME/data/.

#include "gnn/internal/base/names.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/archive.h"
#include "io/internal/file.h"
#include "io/internal/pickled_numpy.h"
#include "io/internal/stored_numbers.h"
#include "io/src/state_dict.h"

namespace gnn::detail {
namespace {

/// A pickle can repeat a long text at no cost.
constexpr size_t kMaxWeightNameBytes = 1024;
constexpr size_t kMaxEntries = 100'000;
constexpr double kFreeElements = 1 << 24, kMaxViews = 64;

constexpr Named<NumberType> kStorages[] = {
    {"DoubleStorage", {NumberType::Float, 8}},  {"FloatStorage", {NumberType::Float, 4}},
    {"HalfStorage", {NumberType::Float, 2}},    {"BFloat16Storage", {NumberType::BFloat, 2}},
    {"LongStorage", {NumberType::Signed, 8}},   {"IntStorage", {NumberType::Signed, 4}},
    {"ShortStorage", {NumberType::Signed, 2}},  {"CharStorage", {NumberType::Signed, 1}},
    {"ByteStorage", {NumberType::Unsigned, 1}}, {"BoolStorage", {NumberType::Bool, 1}}};

// Beside the weights, a training run may have saved NumPy scores and its arguments.
std::vector<PickleGlobal> torch_globals() {
  std::vector<PickleGlobal> globals = {{"torch._utils", "_rebuild_tensor_v2"},
                                       {"torch._utils", "_rebuild_parameter"},
                                       {"torch._utils", "_rebuild_parameter_with_state"},
                                       {"torch", "Size"},
                                       {"torch", "device"},
                                       {"collections", "Counter"},
                                       {"__builtin__", "set"},
                                       {"pathlib", "PosixPath"},
                                       {"pathlib._local", "PosixPath"},
                                       {"pathlib", "WindowsPath"},
                                       {"argparse", "Namespace"}};
  for (const auto& storage : kStorages) globals.push_back({"torch", storage.first});
  globals.insert(globals.end(), numpy_globals().begin(), numpy_globals().end());
  return globals;
}

bool is_dict(PickleValue value) {
  return value.kind() == PickleKind::Dict || value.is_call_of("OrderedDict");
}

PickleValue find_state_dict(PickleValue root) {
  GNN_CHECK(is_dict(root), root.file(), "holds {}, not a state_dict; {}", root.description(),
            kHowToSaveWeights);
  for (const std::string_view name : {"state_dict", "model_state_dict", "model"}) {
    for (size_t entry = 0; entry < root.num_entries(); ++entry) {
      const PickleValue key = root.key(entry);
      if (key.kind() == PickleKind::Text && key.string() == name && is_dict(root.value(entry))) {
        return root.value(entry);
      }
    }
  }
  return root;
}

std::string name_in(PickleValue value) {
  GNN_CHECK(value.string().size() <= kMaxWeightNameBytes, value.file(),
            "the name {} is past the limit of {} bytes", excerpt(value.string()),
            kMaxWeightNameBytes);
  return std::string(value.string());
}

Shape sizes_in(PickleValue tuple) {
  GNN_CHECK(tuple.size() <= kMaxDims, tuple.file(),
            "holds a tensor of {} dimensions, and the limit is {}", tuple.size(), kMaxDims);
  Shape sizes;
  for (size_t d = 0; d < tuple.size(); ++d) sizes.push_back(tuple[d].integer());
  return sizes;
}

bool lies_within(int64_t elements, int64_t offset, const Shape& shape, const Shape& strides) {
  if (offset < 0 || shape.size() != strides.size()) return false;
  auto last = static_cast<double>(offset);
  for (size_t d = 0; d < shape.size(); ++d) {
    if (strides[d] < 0 || strides[d] > int64_t{1} << 56) return false;
    last += static_cast<double>(shape[d] - 1) * static_cast<double>(strides[d]);
  }
  return element_count(shape) == 0 || last < static_cast<double>(elements);
}

class TorchReader {
 public:
  TorchReader(const std::filesystem::path& path, DType widest)
      : archive_(path), file_(path.string()), widest_(widest) {
    const std::vector<std::string> names = archive_.names();
    const auto pickle =
        std::ranges::find_if(names, [](const auto& name) { return name.ends_with("/data.pkl"); });
    GNN_CHECK(pickle != names.end(), file_,
              "is a zip file with no data.pkl, so not from torch.save");
    folder_ = pickle->substr(0, pickle->rfind('/') + 1);
    big_endian_ = archive_.has(folder_ + "byteorder") && whole("byteorder") == "big";
  }

  StateDict state_dict() {
    const std::string bytes = whole("data.pkl");
    const Pickle pickle(bytes, file_, torch_globals(),
                        fmt::format("; if it holds a whole model, {}", kHowToSaveWeights));
    const PickleValue entries = find_state_dict(pickle.root());
    GNN_CHECK(entries.num_entries() <= kMaxEntries, file_, "holds {} entries, and the limit is {}",
              entries.num_entries(), kMaxEntries);
    StateDict state;
    for (size_t entry = 0; entry < entries.num_entries(); ++entry) {
      const std::string name = name_in(entries.key(entry));
      state.emplace_back(name, tensor_of(name, entries.value(entry)));
    }
    GNN_CHECK(viewed_ <= kFreeElements + kMaxViews * stored_, file_,
              "its tensors repeat the stored elements more than the limit of {} times", kMaxViews);
    return state;
  }

 private:
  std::string whole(const char* name) const {
    const InputPtr input = archive_.open(folder_ + name);
    GNN_CHECK(input->bytes_left() <= kMaxPickleBytes, input->name(),
              "has {} bytes, and the limit is {}", input->bytes_left(), kMaxPickleBytes);
    std::string bytes = input->read(input->bytes_left());
    input->require_end();
    return bytes;
  }

  Tensor tensor_of(const std::string& name, PickleValue value) {
    if (value.is_call_of("_rebuild_parameter") ||
        value.is_call_of("_rebuild_parameter_with_state")) {
      value = value.arguments()[0];
    }
    GNN_CHECK(value.is_call_of("_rebuild_tensor_v2"), file_, "{} is {}, not a tensor; {}",
              excerpt(name), value.description(), kHowToSaveWeights);
    const PickleValue arguments = value.arguments();
    const Tensor& storage = storage_named(arguments[0].persistent_id());
    const int64_t offset = arguments[1].integer();
    const Shape shape = sizes_in(arguments[2]);
    const Shape strides = sizes_in(arguments[3]);
    checked_bytes(file_, NumberType::of(storage.dtype()), shape);
    GNN_CHECK(lies_within(storage.numel(), offset, shape, strides), file_,
              "is damaged: {}, of shape {}, reaches outside its storage of {} elements",
              excerpt(name), to_string(shape), storage.numel());
    // A seventh argument marks a view that is to be negated.
    GNN_CHECK(arguments.size() < 7 || arguments[6].kind() == PickleKind::None, file_,
              "{} is a negated view; call resolve_neg() on it before saving", excerpt(name));
    viewed_ += static_cast<double>(element_count(shape));
    return restride(storage, shape, strides, offset);
  }

  /// `id` is ("storage", class, key, device, elements).
  const Tensor& storage_named(PickleValue id) {
    const auto* known = std::ranges::find(kStorages, id[1].global(), &Named<NumberType>::first);
    id[1].expect(known != std::end(kStorages), "a class of storage");
    NumberType type = known->second;
    type.big_endian = big_endian_;
    const std::string key = name_in(id[2]);
    Tensor& storage = storages_[key];
    if (!storage.defined()) {
      const InputPtr input = archive_.open(folder_ + "data/" + key);
      storage = read_numbers(*input, type, {id[4].integer()}, type.nearest_dtype(widest_));
      input->require_end();
      stored_ += static_cast<double>(storage.numel());
    }
    GNN_CHECK(storage.dtype() == type.nearest_dtype(widest_), file_,
              "is damaged: the storage {} has two types", excerpt(key));
    return storage;
  }

  Archive archive_;
  std::string file_, folder_;
  DType widest_;
  bool big_endian_ = false;
  double stored_ = 0, viewed_ = 0;
  std::map<std::string, Tensor> storages_;
};

}  // namespace

StateDict read_torch_zip(const std::filesystem::path& path, DType widest) {
  return TorchReader(path, widest).state_dict();
}

}  // namespace gnn::detail
