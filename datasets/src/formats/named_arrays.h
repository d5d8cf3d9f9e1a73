#pragma once

#include <gnn/datasets/graph_dataset.h>

#include <functional>
#include <map>

namespace gnn::detail {

/// Reads an array in the given type, or else in the nearest to its own.
using ReadArray = std::function<Tensor(std::optional<DType>)>;

/// The arrays of an `.npz` or an HDF5 file, by name in lower case, but for what follows the
/// owner of an attribute, as in "node.Charge". Only those that are used are
/// read.
struct NamedArrays {
  std::string file;
  std::map<std::string, ReadArray> arrays;
  /// In our own files, integers in `x` and `edge_attr` are categories, and -1 is never a class.
  bool is_our_own = false;

  bool has_edges() const;
};

GraphDataset dataset_of_arrays(const NamedArrays& arrays, const ReadOptions& options);

/// The labels and masks alone, of a graph of `nodes` nodes. It lists the other arrays in `unread`.
GraphDataset labels_of_arrays(const NamedArrays& arrays, int64_t nodes, const ReadOptions& options,
                              std::vector<std::string>& unread);

/// The name of the array in an archive's `.npy` member.
std::string array_key(const std::string& member);

}  // namespace gnn::detail
