#pragma once

#include <gnn/nn/parameter.h>

#include <optional>
#include <string>

#include "gnn/internal/nn/row_store.h"

namespace gnn::detail {

/// The fp32 values that a half parameter rounds. They last as long as an optimizer holds them.
struct MasterWeights {
  /// Undefined for an fp32 parameter, and until they are needed.
  Tensor values;
  /// The parameter's version when they last agreed.
  uint64_t version = 0;
};

/// What the handles to one parameter share.
struct ParameterState {
  /// Throws if the parameter is undefined.
  static ParameterState& of(const Parameter& parameter);

  /// "the parameter 'conv.weight'", for messages.
  std::string title() const;
  /// Whether a value of this shape can be assigned: the whole, or of a sharded table the own rows.
  bool takes(const Shape& given) const;
  Shape shape() const;
  /// The master weights if they are current, else the value. It has no gradient and is no copy.
  Tensor exact() const;
  /// The master weights that all its optimizers share. They may be empty or stale.
  std::shared_ptr<MasterWeights> shared_masters();
  void refresh(MasterWeights& held) const;
  /// Makes the value a new leaf of this type, which may keep `source`'s elements.
  void replace(const Tensor& source, DType dtype);

  std::string name;
  ParameterOptions options;
  Device device;
  /// The leaf. It is empty while the parameter is deferred.
  Tensor value;
  /// Of the whole table, if it is sharded. `value` is then this rank's rows.
  std::optional<int64_t> sharded_rows;
  std::optional<Shape> deferred_shape;
  bool began_deferred = false;
  /// Null with a dense gradient.
  std::shared_ptr<RowStore> store;
  std::weak_ptr<MasterWeights> masters;
  /// Counts the calls of load_state_dict.
  uint64_t loads = 0;
  /// Held by the one optimizer that trains a row-sparse value.
  std::weak_ptr<void> claim;
};

/// Whether `shape` is `wanted`, in which kDeferred stands for any size.
bool fits_shape(const Shape& shape, const Shape& wanted);

}  // namespace gnn::detail
