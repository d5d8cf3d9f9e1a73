#include "io/src/pickle/torch_tensors.h"

#include "gnn/internal/base/names.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/file.h"
#include "io/internal/stored_numbers.h"
#include "io/src/pickle/torch_names.h"

namespace gnn::detail {
namespace {

constexpr double kFreeElements = 1 << 24, kMaxViews = 64;
/// Sums of a few such offsets do not overflow.
constexpr int64_t kMaxStorageElements = int64_t{1} << 56;

constexpr Named<NumberType> kStorages[] = {
    {"DoubleStorage", {NumberType::Float, 8}},  {"FloatStorage", {NumberType::Float, 4}},
    {"HalfStorage", {NumberType::Float, 2}},    {"BFloat16Storage", {NumberType::BFloat, 2}},
    {"LongStorage", {NumberType::Signed, 8}},   {"IntStorage", {NumberType::Signed, 4}},
    {"ShortStorage", {NumberType::Signed, 2}},  {"CharStorage", {NumberType::Signed, 1}},
    {"ByteStorage", {NumberType::Unsigned, 1}}, {"BoolStorage", {NumberType::Bool, 1}}};

/// These are not read, but have to be stepped over.
constexpr Named<size_t> kOtherStorageWidths[] = {
    {"ComplexDoubleStorage", 16}, {"ComplexFloatStorage", 8}, {"QInt32Storage", 4},
    {"QInt8Storage", 1},          {"QUInt8Storage", 1},       {"QUInt4x2Storage", 1},
    {"QUInt2x4Storage", 1},       {"UntypedStorage", 1}};

constexpr Named<std::string_view> kUnreadableTensors[] = {
    {"_rebuild_sparse_tensor", "is sparse; save its to_dense(), or its indices and values"},
    {"_rebuild_qtensor", "is quantised; save its dequantize()"},
    {"_rebuild_meta_tensor_no_storage", "is on the device 'meta', and so has no values"},
    {"_rebuild_tensor_v3", "has a type such as float8 or uint16; save its float() or long()"},
    {"_rebuild_wrapper_subclass", "is of a subclass of Tensor; save a plain tensor"}};

template <class T, size_t N>
const T* look_up_torch_name(const Named<T> (&table)[N], std::string_view name) {
  const auto* found = std::ranges::find(table, name, &Named<T>::first);
  return found != std::end(table) ? &found->second : nullptr;
}

int64_t count_in(PickleValue value) {
  GNN_CHECK(value.integer() >= 0 && value.integer() <= kMaxStorageElements, value.file(),
            "is damaged: it claims a size or an offset of {}", value.integer());
  return value.integer();
}

Shape sizes_in(PickleValue tuple) {
  GNN_CHECK(tuple.size() <= kMaxDims, tuple.file(),
            "holds a tensor of {} dimensions, and the limit is {}", tuple.size(), kMaxDims);
  Shape sizes;
  for (size_t d = 0; d < tuple.size(); ++d) sizes.push_back(count_in(tuple[d]));
  return sizes;
}

struct TensorRecipe {
  std::string_view function;
  PickleValue arguments;
};

/// Of the plain tensor inside a parameter, a subclass, or a tensor with attributes.
TensorRecipe recipe_of(PickleValue tensor) {
  if (tensor.is_call_of("Parameter") || tensor.global().name.starts_with("_rebuild_parameter") ||
      tensor.is_call_of("_rebuild_device_tensor_from_cpu_tensor")) {
    tensor = tensor.arguments()[0];
  }
  tensor.expect(is_pickled_tensor(tensor), "a tensor");
  const PickleValue arguments = tensor.arguments();
  if (tensor.global().name.starts_with("_rebuild_from_type")) {
    return {arguments[0].global().name, arguments[2]};
  }
  return {tensor.global().name, arguments};
}

}  // namespace

bool is_pickled_tensor(PickleValue value) {
  if (value.kind() != PickleKind::Call) return false;
  const auto [module, name] = value.global();
  if (module == "torch.nn.parameter")
    return name == "Parameter" || name.starts_with("Uninitialized");
  return (module == "torch._utils" || module == "torch._tensor" || module == "torch.tensor") &&
         name.starts_with("_rebuild_");
}

// `id` is ("storage", class, key, device, elements).
PickledStorage::PickledStorage(PickleValue id)
    : key(id[2].string()), class_name(id[1].global().name), elements(count_in(id[4])) {
  GNN_CHECK(key.size() <= kMaxWeightNameBytes, id.file(),
            "the name {} is past the limit of {} bytes", excerpt(key), kMaxWeightNameBytes);
}

uint64_t PickledStorage::bytes(std::string_view file) const {
  if (const auto* type = look_up_torch_name(kStorages, class_name)) return elements * type->width;
  const size_t* width = look_up_torch_name(kOtherStorageWidths, class_name);
  GNN_CHECK(width != nullptr, file, "holds a storage of the unknown class {}", excerpt(class_name));
  return elements * *width;
}

PickledTensors::PickledTensors(const Pickle& pickle, TorchTensors which, DType widest)
    : file_(pickle.root().file()), widest_(widest) {
  double stored = 0, viewed = 0;
  for (auto& [name, tensor] : find_tensors(pickle, which)) {
    views_.push_back(view_of(std::move(name), tensor));
    viewed += static_cast<double>(element_count(views_.back().shape));
  }
  for (const auto& [key, storage] : storages_)
    stored += static_cast<double>(storage.pickled.elements);
  GNN_CHECK(viewed <= kFreeElements + kMaxViews * stored, file_,
            "its tensors repeat the stored elements more than the limit of {} times", kMaxViews);
}

PickledTensors::View PickledTensors::view_of(std::string name, PickleValue tensor) {
  const auto [function, arguments] = recipe_of(tensor);
  if (function.starts_with("Uninitialized")) return {std::move(name)};
  if (const auto* problem = look_up_torch_name(kUnreadableTensors, function)) {
    fail(file_, "{} {}", excerpt(name), *problem);
  }
  GNN_CHECK(function == "_rebuild_tensor" || function == "_rebuild_tensor_v2", file_,
            "{} is a kind of tensor that cannot be read, made by {}", excerpt(name),
            excerpt(function));
  const PickleValue id = arguments[0].persistent_id();
  const PickledStorage storage(id);
  const NumberType* type = look_up_torch_name(kStorages, storage.class_name);
  GNN_CHECK(type != nullptr, file_, "{} lies in a {}; only floats, integers and bools can be read",
            excerpt(name), excerpt(storage.class_name));
  // A seventh argument marks a view that is to be negated.
  GNN_CHECK(arguments.size() < 7 || arguments[6].kind() == PickleKind::None, file_,
            "{} is a negated view; call resolve_neg() on it before saving", excerpt(name));
  const PickledStorage& first =
      storages_.try_emplace(storage.key, NeededStorage{storage}).first->second.pickled;
  GNN_CHECK(first.class_name == storage.class_name, file_,
            "is damaged: the storage {} has two types", excerpt(storage.key));

  View view{std::move(name), storage.key, count_in(arguments[1]), sizes_in(arguments[2]),
            sizes_in(arguments[3])};
  // Up to PyTorch 0.4, a storage could be a part of another: (key, offset, elements).
  if (id.size() > 5 && id[5].kind() != PickleKind::None) view.offset += count_in(id[5][1]);
  checked_bytes(file_, *type, view.shape);
  GNN_CHECK(lies_within(first.elements, view.offset, view.shape, view.strides), file_,
            "is damaged: {}, of shape {}, reaches outside its storage of {} elements",
            excerpt(view.name), to_string(view.shape), first.elements);
  return view;
}

std::vector<std::string_view> PickledTensors::storage_keys() const {
  std::vector<std::string_view> keys;
  keys.reserve(storages_.size());
  for (const auto& [key, storage] : storages_) keys.push_back(key);
  return keys;
}

void PickledTensors::read_storage(std::string_view key, Input& input, bool big_endian) {
  NeededStorage& storage = storages_.at(key);
  NumberType type = *look_up_torch_name(kStorages, storage.pickled.class_name);
  type.big_endian = big_endian;
  storage.values =
      read_numbers(input, type, {storage.pickled.elements}, type.nearest_dtype(widest_));
}

StateDict PickledTensors::state_dict() const {
  StateDict state;
  for (const View& view : views_) {
    if (!view.storage_key) {
      state.emplace_back(view.name, empty({0}, DType::Float32));  // as a deferred Parameter gives
      continue;
    }
    const Tensor& values = storages_.at(*view.storage_key).values;
    GNN_CHECK(values.defined(), file_, "is damaged: it lacks the elements of {}",
              excerpt(view.name));
    state.emplace_back(view.name, restride(values, view.shape, view.strides, view.offset));
  }
  return state;
}

}  // namespace gnn::detail
