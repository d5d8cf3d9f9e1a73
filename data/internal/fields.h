#pragma once

// The fields of Data, by what their rows stand for.

#include <gnn/data/data.h>

#include <array>
#include <functional>

#include "gnn/internal/base/names.h"

namespace gnn::detail {

enum class FieldKind { Node, Edge, Label, Graph, NodeIndex };

/// Any tensor of a Data but `x` and the edge index: a member, or one of the attributes.
struct Field {
  std::string name;
  FieldKind kind;
  Tensor Data::*member = nullptr;
  Owner owner = Owner::Node;

  /// Undefined if `data` lacks it.
  Tensor of(const Data& data) const;
  Tensor& in(Data& data) const;
  /// In files and messages: "pos", or with its owner, as "node.charge".
  std::string key() const;
};

inline constexpr Named<Owner> kOwners[] = {{"node", Owner::Node},
                                           {"edge", Owner::Edge},
                                           {"graph", Owner::Graph},
                                           {"node_index", Owner::NodeIndex}};
using Mask = Named<Tensor Data::*>;
inline constexpr std::array<Mask, 3> kMasks = {{{"train_mask", &Data::train_mask},
                                                {"val_mask", &Data::val_mask},
                                                {"test_mask", &Data::test_mask}}};

/// Those that are defined.
std::vector<Field> fields_of(const Data& data);
/// Throws if no attribute may have this name.
Field field_named(Owner owner, const std::string& name);

void drop_labels(Data& data);

Device device_of(const Data& data);

/// The rows of `y` and the masks; 0 if there are none.
int64_t count_labels(const Data& data);

/// Throws unless the fields agree with each other in their rows.
void require_consistent(std::string_view op, const Data& data);

/// Throws unless each field of this kind has `rows` rows, one for each of the `noun`.
void require_rows(std::string_view op, const Data& data, FieldKind kind, int64_t rows,
                  const char* noun);
/// Throws unless each attribute of the graphs has a row for each.
void require_graph_rows(std::string_view op, const Data& data, int64_t graphs);
/// Throws unless the attributes that name nodes name these nodes. It reads them all.
void require_node_indices(std::string_view op, const Data& data);

/// The items of an attribute that names nodes, as [nodes of an item, items].
Tensor as_items(const Tensor& indices);

/// A user's mask or index of `rows` rows, checked, as int64 positions on `device`.
Tensor chosen_rows(std::string_view op, const Tensor& given, int64_t rows, Device device);

/// Which rows to take of each kind of field, or all where that is undefined. They must be in range,
/// and may be on any device.
struct RowChoice {
  Tensor nodes = {}, edges = {}, labels = {}, graphs = {};
  /// Picks and renumbers the items of an attribute that names nodes. By default, those stay that
  /// name only chosen nodes.
  std::function<Tensor(const Tensor&)> renumber = {};
};

/// All but the edge index, each on the device where it was.
Data take_fields(const Data& data, const RowChoice& rows);

}  // namespace gnn::detail
