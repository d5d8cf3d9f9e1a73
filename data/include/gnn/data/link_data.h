#pragma once

#include <gnn/data/data.h>

namespace gnn {

/// A graph whose edges carry messages, and the links to predict on it.
struct LinkData : Data {
  /// int64 [2, links]: sources, then targets.
  Tensor edge_label_index = {};
  /// A row for each link.
  Tensor edge_label = {};
  /// When each link came about. A negative has the time of the link that it was drawn for.
  Tensor edge_label_time = {};

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they keep the added fields.
  [[nodiscard]] LinkData to(Device device) const;
  /// Casts `edge_label` as it does `y`.
  [[nodiscard]] LinkData to(DType dtype) const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
};

}  // namespace gnn
