#pragma once

#include "sparse/src/neighbors/point_sets.h"

namespace gnn::detail {

/// Any search in open space, nearest first: by a k-d tree in few dimensions, and by products in
/// many.
EdgeIndex select_nearest(const Search& search);

}  // namespace gnn::detail
