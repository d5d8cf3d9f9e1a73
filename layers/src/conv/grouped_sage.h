#pragma once

#include <gnn/layers/conv/sage_conv.h>
#include <gnn/sparse/edge_type.h>

#include <tuple>

namespace gnn::conv {

/// Collects the SAGEConvs of a HeteroConv. The sum of their results is one grouped product for each
/// pair of widths, and one dense product for each node type.
class GroupedSage {
 public:
  /// Both must outlive it, and have been checked against each other.
  GroupedSage(const TensorDict& x, const EdgeIndexDict& edges) : x_(x), edges_(edges) {}

  /// Whether the layer is one that it can run. If so, it is part of results().
  bool take(const EdgeType& relation, const Module& layer);

  /// For each type, tensors whose sum is that of the layers which reach it.
  std::map<std::string, std::vector<Tensor>> results() const;

 private:
  struct Group {
    std::vector<EdgeType> relations;
    std::vector<const SAGEConv*> layers;
  };

  TensorDict sum_of(const Group& group, Reduce reduce) const;

  const TensorDict& x_;
  const EdgeIndexDict& edges_;
  /// By the input's width, the output's, and the aggregation.
  std::map<std::tuple<int64_t, int64_t, Reduce>, Group> groups_;
};

}  // namespace gnn::conv
