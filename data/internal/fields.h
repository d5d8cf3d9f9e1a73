#pragma once

// The fields of Data, by what their rows stand for.

#include <gnn/data/data.h>

#include "gnn/internal/base/names.h"

namespace gnn::detail {

using Field = Named<Tensor Data::*>;

inline constexpr Field kEdgeFields[] = {{"edge_weight", &Data::edge_weight},
                                        {"edge_attr", &Data::edge_attr}};
inline constexpr Field kLabelFields[] = {{"y", &Data::y},
                                         {"train_mask", &Data::train_mask},
                                         {"val_mask", &Data::val_mask},
                                         {"test_mask", &Data::test_mask}};
inline constexpr std::span<const Field> kMasks = std::span(kLabelFields).subspan(1);

Device device_of(const Data& data);

/// The rows of `y` and the masks; 0 if there are none.
int64_t count_labels(const Data& data);

/// Throws unless the fields agree with each other in their rows.
void require_consistent(std::string_view op, const Data& data);

/// Which rows to take of each kind of field. They must be in range, and may be on any device.
struct RowChoice {
  Tensor nodes, edges, labels;
};

/// All fields but the edge index, each on the device where it was.
Data take_fields(const Data& data, const RowChoice& rows);

}  // namespace gnn::detail
