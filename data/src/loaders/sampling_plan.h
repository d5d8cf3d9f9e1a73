#pragma once

#include "data/src/loaders/sampled_graph.h"

namespace gnn::detail {

/// What all samplers of a loader share: each relation's edges, sorted once.
struct SamplingPlan {
  struct Options {
    std::vector<int64_t> num_neighbors;
    std::map<EdgeType, std::vector<int64_t>> num_neighbors_of;
    bool replace, disjoint;
    /// Empty unless it samples by time.
    std::string time_attr;
    TemporalStrategy strategy;
  };

  struct Relation {
    size_t source, target;
    std::vector<int64_t> fanouts;
    /// int32: where each target's edges start; each sorted edge's source; and its number in the
    /// graph, or undefined if that is its position.
    Tensor offsets = {}, columns = {}, order = {};
    /// When each sorted edge and its source both exist, ascending for each target. It may be
    /// undefined.
    Tensor times = {};
    /// Whether a link seed's own edge may be here, from its source to its target or the other way.
    bool holds_link = false, holds_reverse = false;
    /// If so, int32: each target's positions, sorted by source.
    Tensor by_source = {};
  };

  /// `input_times` has a time for each of the loader's inputs, or is undefined. `links` is the
  /// relation of link seeds.
  SamplingPlan(const SampledGraph& graph, const Options& options, const Tensor& input_times,
               std::optional<size_t> links);

  const char* op;
  Device device;
  std::vector<int64_t> num_nodes;
  std::vector<Relation> relations;
  size_t hops = 0;
  bool replace, disjoint, takes_last;
  /// Of all times: int64, or float64 if any is floating.
  DType time_dtype = DType::Int64;
};

}  // namespace gnn::detail
