#pragma once

// torch.save pickles a tensor as a view of a storage, whose elements lie outside the pickle.

#include <map>

#include "io/internal/input.h"
#include "io/internal/pickle.h"
#include "io/src/state_dict.h"

namespace gnn::detail {

/// Also true of the kinds that cannot be read, so that none is left out in silence.
bool is_pickled_tensor(PickleValue value);

/// What a persistent id says of a storage.
struct PickledStorage {
  explicit PickledStorage(PickleValue id);

  /// Throws if the class is unknown.
  uint64_t bytes(std::string_view file) const;

  std::string_view key, class_name;
  int64_t elements;
};

/// The tensors of a pickle, which must outlive this object. Give it each storage that it needs, and
/// then take the state_dict.
class PickledTensors {
 public:
  PickledTensors(const Pickle& pickle, TorchTensors which, DType widest);

  std::vector<std::string_view> storage_keys() const;
  bool needs(std::string_view key) const { return storages_.contains(key); }
  void read_storage(std::string_view key, Input& input, bool big_endian);

  StateDict state_dict() const;

 private:
  struct View {
    std::string name;
    /// None for a lazy parameter that has no values yet.
    std::optional<std::string_view> storage_key = {};
    int64_t offset = 0;
    Shape shape = {}, strides = {};
  };
  struct NeededStorage {
    PickledStorage pickled;
    Tensor values = {};
  };

  View view_of(std::string name, PickleValue tensor);

  std::string file_;
  DType widest_;
  std::vector<View> views_;
  std::map<std::string_view, NeededStorage> storages_;
};

}  // namespace gnn::detail
