#pragma once

#include <gnn/core/tensor.h>

#include <nlohmann/json.hpp>

#include "io/internal/archive.h"

namespace gnn::importer {

/// The layout of a dense tensor.
inline constexpr int kStrided = 7;
inline constexpr std::string_view kSavedTooEarly =
    "was saved by PyTorch before 2.9; export it again with a later one";

/// The name of one of PyTorch's scalar types, which is to_string()'s for those that gnn has.
std::string pt2_type_name(int64_t code);

/// Whether a tensor's strides were row-major in the exported example. `meta` is its TensorMeta.
bool was_contiguous(const nlohmann::json& meta);

/// The JSON of a member of the archive.
nlohmann::json read_pt2_json(const detail::Archive& archive, const std::string& member);

/// The parameters, buffers and constants of a .pt2 file.
class Pt2Tensors {
 public:
  /// `folder` is the archive's top one, with its slash.
  Pt2Tensors(const detail::Archive& archive, const std::string& folder, const std::string& model);

  struct Stored {
    Tensor tensor;
    bool requires_grad;
    /// The same for two names of one tensor.
    std::string identity;
  };
  Stored read(const std::string& name);

 private:
  const detail::Archive& archive_;
  /// By name: the member that holds the elements, and the PayloadMeta.
  std::map<std::string, std::pair<std::string, nlohmann::json>> entries_;
  std::map<std::string, Tensor> storages_, views_;
  /// Views may repeat elements, but only so often.
  int64_t elements_left_ = 1 << 20;
};

}  // namespace gnn::importer
