#include "io/src/pickle/torch_names.h"

#include <set>
#include <utility>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/src/pickle/torch_tensors.h"

namespace gnn::detail {
namespace {

constexpr size_t kMaxNamedTensors = 100'000;
constexpr int kMaxPickleDepth = 1000;
/// Shared objects are walked once for each of their names, and those can double at every level.
constexpr uint64_t kFreeWalkSteps = 1 << 20, kWalkStepsPerByte = 8;

constexpr std::string_view kWeightsKeys[] = {"state_dict", "model_state_dict", "model",
                                             "model_state", "net"};

bool has_entries(PickleValue value) {
  return value.kind() == PickleKind::Dict || value.kind() == PickleKind::Call;
}

bool is_empty_dict(PickleValue value) {
  return (value.kind() == PickleKind::Dict || value.is_call_of("OrderedDict")) &&
         value.num_entries() == 0;
}

/// Enough of a key to tell that a name with it is too long.
std::string_view start_of_key(std::string_view key) {
  return key.substr(0, kMaxWeightNameBytes + 1);
}

/// An instance's `__dict__`.
std::optional<PickleValue> attributes_of(PickleValue instance) {
  PickleValue state = instance.state();
  // A torch.fx.GraphModule, as PyG's to_hetero makes, is rebuilt by a function of its `__dict__`.
  if (state.kind() == PickleKind::None) state = instance.arguments();
  // With `__slots__`, the state is a pair that starts with it.
  if (state.kind() == PickleKind::Tuple && state.size() > 0) state = state[0];
  return state.kind() == PickleKind::Dict ? std::optional(state) : std::nullopt;
}

class TensorFinder {
 public:
  TensorFinder(const Pickle& pickle, TorchTensors which)
      : root_(pickle.root()),
        takes_all_(which == TorchTensors::All),
        steps_left_(kFreeWalkSteps + kWalkStepsPerByte * pickle.num_bytes()),
        is_closed_(pickle.num_objects()) {}

  std::vector<NamedPickleValue> find() && {
    GNN_CHECK(!is_pickled_tensor(root_), root_.file(),
              "holds one tensor with no name; save a dict of tensors");
    if (!takes_all_ && has_entries(root_) && walk_known_key()) return std::move(found_);
    walk(root_);
    GNN_CHECK(!found_.empty() || is_empty_dict(root_), root_.file(), "holds {} with no weights; {}",
              root_.description(), kHowToSaveWeights);
    return std::move(found_);
  }

 private:
  /// Such a key may also hold the model's name or its settings.
  bool walk_known_key() {
    for (const std::string_view key : kWeightsKeys) {
      const std::optional<PickleValue> value = entry(root_, key);
      if (!value || is_pickled_tensor(*value)) continue;
      walk(*value);
      if (!found_.empty() || is_empty_dict(*value)) return true;
    }
    return false;
  }

  void spend(uint64_t steps) {
    GNN_CHECK(steps <= steps_left_, root_.file(),
              "refers to the same objects so often that naming its tensors is past the limit of {} "
              "steps, plus {} for each byte",
              kFreeWalkSteps, kWalkStepsPerByte);
    steps_left_ -= steps;
  }

  /// Calls `use(key, value)`. Python 2 pickled an OrderedDict as a call on a list of pairs.
  void for_each_entry(PickleValue mapping, const auto& use) {
    if (!has_entries(mapping)) return;
    if (mapping.is_call_of("OrderedDict") && mapping.arguments().size() == 1) {
      const PickleValue pairs = mapping.arguments()[0];
      spend(pairs.size());
      for (size_t i = 0; i < pairs.size(); ++i) use(pairs[i][0], pairs[i][1]);
    }
    spend(mapping.num_entries());
    for (size_t i = 0; i < mapping.num_entries(); ++i) use(mapping.key(i), mapping.value(i));
  }

  std::optional<PickleValue> entry(PickleValue mapping, std::string_view name) {
    std::optional<PickleValue> last;
    for_each_entry(mapping, [&](PickleValue key, PickleValue value) {
      if (key.is_string() && key.string() == name) last = value;
    });
    return last;
  }

  void walk(PickleValue value) {
    if (is_pickled_tensor(value)) return add(value);
    if (!(has_entries(value) || value.is_sequence()) || is_closed_[value.place()]) return;
    GNN_CHECK(depth_ < kMaxPickleDepth, root_.file(), "is nested past the limit of {} levels",
              kMaxPickleDepth);
    const size_t found_before = found_.size();
    is_closed_[value.place()] = true;
    ++depth_;
    if (value.is_sequence()) {
      walk_items(value);
    } else {
      walk_object(value);
    }
    --depth_;
    is_closed_[value.place()] = found_.size() == found_before;
  }

  void add(PickleValue tensor) {
    GNN_CHECK(found_.size() < kMaxNamedTensors, root_.file(),
              "holds more than the limit of {} tensors", kMaxNamedTensors);
    std::string name;
    for (size_t i = 0; i < path_.size(); ++i) {
      name.append(i > 0 ? "." : "").append(path_[i]);
      GNN_CHECK(name.size() <= kMaxWeightNameBytes, root_.file(),
                "the name {} is past the limit of {} bytes", excerpt(name), kMaxWeightNameBytes);
    }
    found_.push_back({std::move(name), tensor});
  }

  void walk_as(std::string_view part, PickleValue value) {
    path_.push_back(start_of_key(part));
    walk(value);
    path_.pop_back();
  }

  void walk_items(PickleValue sequence) {
    if (!sequence.is_sequence()) return;
    spend(sequence.size());
    for (size_t i = 0; i < sequence.size(); ++i) walk_as(std::to_string(i), sequence[i]);
  }

  /// A key that is neither a string nor an integer gives way to its position.
  void walk_entries(PickleValue mapping, const std::set<std::string_view>& left_out = {}) {
    int64_t position = 0;
    for_each_entry(mapping, [&](PickleValue key, PickleValue value) {
      if (!key.is_string()) {
        walk_as(std::to_string(key.kind() == PickleKind::Integer ? key.integer() : position),
                value);
      } else if (!left_out.contains(start_of_key(key.string()))) {
        walk_as(key.string(), value);
      }
      ++position;
    });
  }

  void walk_object(PickleValue object) {
    // torch.compile's wrapper is pickled as a call on the module that it wraps.
    if (object.is_call_of("OptimizedModule") && object.arguments().size() > 0) {
      return walk_as("_orig_mod", object.arguments()[0]);
    }
    const bool is_instance = object.kind() == PickleKind::Call;
    const std::optional<PickleValue> attributes =
        is_instance ? attributes_of(object) : std::nullopt;
    if (attributes && entry(*attributes, "_modules")) return walk_module(*attributes);
    if (!takes_all_ && (is_optimizer(object) || (attributes && is_optimizer(*attributes)))) return;
    walk_entries(object);
    if (!is_instance || object.is_call_of("OrderedDict")) return;
    walk_items(object.appended());
    // A dict that shows its keys as attributes may have been pickled with both.
    if (object.num_entries() > 0) return;
    if (attributes) return walk_entries(*attributes);
    walk_items(object.state().kind() == PickleKind::None ? object.arguments() : object.state());
  }

  bool is_optimizer(PickleValue mapping) {
    return entry(mapping, "param_groups") && entry(mapping, "state");
  }

  /// In the order of Module.state_dict().
  void walk_module(PickleValue attributes) {
    if (const auto parameters = entry(attributes, "_parameters")) walk_entries(*parameters);
    if (const auto buffers = entry(attributes, "_buffers")) {
      walk_entries(*buffers, unsaved_buffers(attributes));
    }
    if (const auto modules = entry(attributes, "_modules")) walk_entries(*modules);
    if (takes_all_) walk_entries(attributes, {"_parameters", "_buffers", "_modules"});
  }

  std::set<std::string_view> unsaved_buffers(PickleValue attributes) {
    const std::optional<PickleValue> set = entry(attributes, "_non_persistent_buffers_set");
    if (takes_all_ || !set) return {};
    // Before protocol 4, a set is a call on a list.
    const PickleValue items = set->is_call_of("set") ? set->arguments()[0] : *set;
    spend(items.size());
    std::set<std::string_view> names;
    for (size_t i = 0; i < items.size(); ++i) names.insert(start_of_key(items[i].string()));
    return names;
  }

  PickleValue root_;
  bool takes_all_;
  uint64_t steps_left_;
  int depth_ = 0;
  /// By place: it is being walked, so that to enter it would be a cycle, or it gave no tensor.
  std::vector<bool> is_closed_;
  std::vector<std::string_view> path_;
  std::vector<NamedPickleValue> found_;
};

}  // namespace

std::vector<NamedPickleValue> find_tensors(const Pickle& pickle, TorchTensors which) {
  return TensorFinder(pickle, which).find();
}

}  // namespace gnn::detail
