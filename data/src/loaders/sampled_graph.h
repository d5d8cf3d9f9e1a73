#pragma once

// What the loaders see of a graph. A plain graph is the case of one node type and one relation.

#include <gnn/data/neighbor_loader.h>

namespace gnn::detail {

/// What a sampler drew, by node type and by relation. All tensors are int64.
struct Sample {
  struct Nodes {
    Tensor n_id;
    Tensor batch;  ///< undefined unless it is disjoint
    std::vector<int64_t> counts;
  };
  struct Edges {
    Tensor e_id, sources, targets;
    std::vector<int64_t> counts, fanouts;
  };

  std::vector<Nodes> nodes;
  std::vector<Edges> relations;
  /// Of link seeds: [2, links], in the sample's numbers.
  Tensor link_ends;
};

/// The inputs that a batch was sampled around.
struct SampledInputs {
  /// Their node type, or for links their relation.
  size_t type;
  Tensor input_id;
  Tensor edge_label = {}, edge_label_time = {};
};

struct SampledGraph {
  struct Nodes {
    std::string name;
    Data store;
    int64_t count;
  };
  struct Edges {
    EdgeType name;
    Data store;
    size_t source, target;
  };

  /// These throw about anything that no sampler could work with.
  SampledGraph(const char* loader, const Data& data);
  SampledGraph(const char* loader, const HeteroData& data);

  /// The position of the type that an option names, which a graph with only one may leave out.
  size_t node_type(const std::string& name) const;
  size_t relation(const std::optional<EdgeType>& name, std::string_view option) const;

  /// Gathers the fields, each on its own device.
  SampledBatch batch_of(const Sample& sample, const SampledInputs& inputs) const;

  const char* op;
  Device device;
  std::vector<Nodes> nodes;
  std::vector<Edges> relations;
  std::optional<HeteroData> typed;
};

}  // namespace gnn::detail
