#pragma once

#include <gnn/layers/conv/hetero_conv.h>
#include <gnn/layers/embedding.h>
#include <gnn/layers/linear.h>
#include <gnn/pipeline/model_registry.h>
#include <gnn/train/precision.h>

#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

/// Related tables as a TypedEncoder takes them: in the order of its spec, and on its device.
struct TypedInputs {
  struct Table {
    int64_t count;
    Features x = {};
    /// Each node's row of the embedding. New nodes share the last, which is zero.
    Tensor rows = {};
  };

  /// Throws if a table, a relation or a column of the spec is missing.
  static TypedInputs of(const TypedSpec& spec, const RelatedTables& data, Device device,
                        const Precision& precision, const NoteHandler& on_note);

  std::vector<Table> tables = {};
  /// Each relation in one direction, but an undirected one in both.
  std::vector<EdgeIndex> edges = {};
};

/// The relation of this type. Throws if there is none.
const Relation& relation_of(const RelatedTables& data, const EdgeType& type);

/// Gives a row for each node of the tables that the spec scores. A node starts as its embedding
/// plus a Linear of its features, and then hears along every relation, in both directions.
class TypedEncoder : public Module {
 public:
  /// The architecture is sage, gcn, lightgcn or mf. `spec` must outlive it.
  TypedEncoder(const TypedSpec& spec, const Architecture& architecture, int64_t width);

  /// For the two tables of `spec.ends()`.
  std::pair<Tensor, Tensor> forward(const TypedInputs& inputs) const;
  /// What these nodes of a table start as; by default all.
  Tensor start(const TypedInputs& inputs, size_t table, const Tensor& nodes = {}) const;

 private:
  struct Start {
    const Linear* lin = nullptr;
    const Embedding* embedding = nullptr;
  };
  /// A relation, or its reverse.
  struct Way {
    size_t relation;
    bool is_reversed;
    EdgeType type;
  };

  void add_typed_layers(int64_t layers, int64_t width);
  std::vector<Tensor> through_typed_layers(const TypedInputs& inputs) const;
  /// These layers take all tables as one graph.
  std::vector<Tensor> through_plain_layers(const TypedInputs& inputs) const;
  bool has_reverse(size_t relation) const;

  const TypedSpec& spec_;
  double dropout_;
  bool averages_layers_;
  std::vector<Start> starts_;
  std::vector<Way> ways_;
  std::vector<const HeteroConv*> typed_layers_;
  std::vector<GraphLayer> plain_layers_;
};

}  // namespace gnn::pipeline
