#pragma once

#include "io/internal/pickle.h"
#include "io/src/state_dict.h"

namespace gnn::detail {

/// A pickle can repeat a long text at no cost.
inline constexpr size_t kMaxWeightNameBytes = 1024;

struct NamedPickleValue {
  std::string name;
  PickleValue value;
};

/// The tensors in what torch.save pickled, each named by the keys, indices and attributes that lead
/// to it. A Module's are named as in its state_dict.
std::vector<NamedPickleValue> find_tensors(const Pickle& pickle, TorchTensors which);

}  // namespace gnn::detail
