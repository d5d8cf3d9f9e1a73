#pragma once

#include "sparse/internal/divided_graph.h"

namespace gnn::detail {

/// The sources or the targets of a partitioned graph's edges.
struct EdgeEnds final : PartIndex {
  EdgeEnds(std::shared_ptr<const DividedGraph> of, bool sources)
      : graph(std::move(of)), are_sources(sources) {}

  /// Null for any other tensor.
  static const EdgeEnds* of(const Tensor& index) {
    return is_part(index) ? dynamic_cast<const EdgeEnds*>(PartStorage::of(index).index.get())
                          : nullptr;
  }

  Tensor gather(const Tensor& x) const override;
  Tensor values() const override;
  /// The graph in which these are the targets. For sources, the first call makes it on all ranks.
  const DividedGraph& as_targets() const;
  const Tensor& in(const EdgeIndex& edges) const {
    return are_sources ? edges.source() : edges.target();
  }

  std::shared_ptr<const DividedGraph> graph;
  bool are_sources;
  DerivedCache derived;
};

}  // namespace gnn::detail
