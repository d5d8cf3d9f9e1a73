#pragma once

#include <gnn/layers/conv/gcn_conv.h>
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

/// The one that the spec predicts. Throws if `name` is given, and is that of another.
const Relation& predicted_relation(const TypedSpec& spec, const RelatedTables& data,
                                   const std::string& name);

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
    /// The places of the tables that send and that receive.
    size_t from, to;

    EdgeType type() const;
    EdgeIndex edges(const TypedInputs& inputs) const;
  };
  /// The rows of each table.
  using Tables = std::vector<Tensor>;

  void add_sage_layers(int64_t width);
  Tables through_sage(const Tables& starts, const TypedInputs& inputs) const;
  // These two take all tables as one graph.
  Tables through_gcn(const Tables& starts, const TypedInputs& inputs) const;
  Tables through_lightgcn(const Tables& starts, const TypedInputs& inputs) const;

  const TypedSpec& spec_;
  Architecture architecture_;
  std::vector<Start> starts_;
  std::vector<Way> ways_;
  std::vector<const HeteroConv*> sage_layers_;
  std::vector<const GCNConv*> gcn_layers_;
};

}  // namespace gnn::pipeline
