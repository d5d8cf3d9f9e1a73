#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/segment.h>

#include "gnn/src/ops/copy.h"
#include "sparse/src/gather.h"
#include "sparse/src/ranges.h"

namespace gnn {

using namespace detail;

namespace {

void require_ascending(std::string_view op, std::string_view name, const Tensor& values) {
  require_index(op, values);
  GNN_CHECK(values.dim() == 1, op, "the {} must be a vector, got {}", name, describe(values));
  const int64_t fall = *derived_from<int64_t>(values, "first fall", [&] {
    const Tensor falls = values.slice(0, 1, values.numel()) < values.slice(0, 0, -1);
    return any(falls).item<bool>() ? argmax(falls, 0).item<int64_t>() + 1 : 0;
  });
  GNN_CHECK(fall == 0, op, "the {} must be sorted, but falls from {} to {} at position {}", name,
            values[fall - 1].item<int64_t>(), values[fall].item<int64_t>(), fall);
}

GroupIndex segments_of(std::string_view op, const Tensor& src, const Tensor& ptr) {
  const int64_t rows = index_of_ptr(op, ptr).numel();
  require_same_device(op, src, ptr);
  GNN_CHECK(src.dim() > 0 && src.size(0) == rows, op,
            "the ptr, {}, ends with {}, and not with the number of rows of {}", describe(ptr), rows,
            describe(src));
  return GroupIndex::from_ptr(ptr);
}

}  // namespace

Tensor ptr2index(const Tensor& ptr) { return index_of_ptr("ptr2index", ptr); }

Tensor detail::index_of_ptr(std::string_view op, const Tensor& ptr) {
  require_ascending(op, "ptr", ptr);
  return *derived_from<Tensor>(ptr, "index of ptr", [&] {
    GNN_CHECK(ptr.numel() > 0 && ptr[0].item<int64_t>() == 0, op, "the ptr, {}, must start with 0",
              describe(ptr));
    return range_of_each(op, packed(ptr, DType::Int64));
  });
}

GroupIndex GroupIndex::from_ptr(const Tensor& ptr) {
  GroupIndex groups(ptr2index(ptr));
  groups.size_ = ptr.numel() - 1;
  return groups;
}

Tensor index2ptr(const Tensor& index, int64_t size) {
  require_ascending("index2ptr", "index", index);
  return Groups::of("index2ptr", index, size)->offsets().to(DType::Int64);
}

Tensor segment_coo(const Tensor& src, const Tensor& index, const ScatterOptions& options) {
  require_ascending("segment_coo", "index", index);
  require_same_device("segment_coo", src, index);
  GNN_CHECK(index.numel() == src.size(wrap_dim("segment_coo", options.dim, src.dim())),
            "segment_coo",
            "the index, {}, needs one group for each position along dimension {} of {}",
            describe(index), options.dim, describe(src));
  return scatter(src, index, options);
}

Tensor segment_csr(const Tensor& src, const Tensor& ptr, Reduce reduce) {
  return scatter(src, segments_of("segment_csr", src, ptr), {.reduce = reduce});
}

ScatterExtremum segment_max_csr(const Tensor& src, const Tensor& ptr) {
  return scatter_max(src, segments_of("segment_max_csr", src, ptr));
}

ScatterExtremum segment_min_csr(const Tensor& src, const Tensor& ptr) {
  return scatter_min(src, segments_of("segment_min_csr", src, ptr));
}

Tensor gather_csr(const Tensor& src, const Tensor& ptr) {
  const Tensor index = index_of_ptr("gather_csr", ptr);
  GNN_CHECK(src.dim() > 0 && src.size(0) == ptr.numel() - 1, "gather_csr",
            "the source, {}, needs a row for each group of the ptr, {}", describe(src),
            describe(ptr));
  return gather(src, index);
}

}  // namespace gnn
