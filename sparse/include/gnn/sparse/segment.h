#pragma once

// torch_scatter's names for contiguous groups. Every op in scatter.h takes them too, as a
// sorted index or as GroupIndex::from_ptr(ptr).
//
// The dimensions of an index or a ptr line up with the source's leading ones, and broadcast. The
// groups lie along the last of them: along dimension 0 for a vector. An empty ptr has no group.

#include <gnn/sparse/scatter.h>

namespace gnn {

/// The group of each position, as read-only int64: [0, 2, 2, 3] gives [0, 0, 2].
Tensor ptr2index(const Tensor& ptr);
/// Its inverse, for a sorted index of `size` groups.
Tensor index2ptr(const Tensor& index, int64_t size);

/// scatter(), for an index that must be sorted.
Tensor segment_coo(const Tensor& src, const Tensor& index, const ScatterOptions& options = {});

Tensor segment_csr(const Tensor& src, const Tensor& ptr, Reduce reduce = Reduce::Sum);
ScatterExtremum segment_max_csr(const Tensor& src, const Tensor& ptr);
ScatterExtremum segment_min_csr(const Tensor& src, const Tensor& ptr);

/// Repeats row g of `src` for each position of group g.
Tensor gather_csr(const Tensor& src, const Tensor& ptr);
/// The same for a sorted index.
Tensor gather_coo(const Tensor& src, const Tensor& index);

}  // namespace gnn
