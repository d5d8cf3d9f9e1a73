#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/segment.h>

#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ops/copy.h"
#include "sparse/internal/ranges.h"

namespace gnn {

using namespace detail;

namespace {

void require_ascending(std::string_view op, std::string_view name, const Tensor& values) {
  require_index(op, values);
  GNN_CHECK(values.dim() > 0, op, "the {}, {}, has no dimension", name, describe(values));
  const int64_t fall = *derived_from<int64_t>(values, "first fall", [&]() -> int64_t {
    const int64_t length = values.size(-1);
    const Tensor falls = values.slice(-1, 1, length) < values.slice(-1, 0, -1);
    if (!any(falls).item<bool>()) return 0;
    const auto first = argmax(falls.reshape({falls.numel()}), 0).item<int64_t>();
    return first + first / (length - 1) + 1;
  });
  if (fall == 0) return;
  const Tensor flat = values.reshape({values.numel()});
  fail(op, "the {} must be sorted, but falls from {} to {} at position {}", name,
       flat[fall - 1].item<int64_t>(), flat[fall].item<int64_t>(), fall);
}

int64_t count_groups(const Tensor& ptr) { return std::max<int64_t>(ptr.size(-1) - 1, 0); }

// The rows are laid end to end as one ptr, whose groups are then numbered within each row.
Tensor index_of_ptr_rows(std::string_view op, const Tensor& ptr) {
  const Tensor rows = contiguous(ptr, DType::Int64).reshape({-1, ptr.size(-1)});
  const auto length = rows[0][-1].item<int64_t>();
  GNN_CHECK(length <= kMaxIndex && all(rows.select(1, -1) == length).item<bool>(), op,
            "all rows of the ptr, {}, must end with one number, below 2^31", describe(ptr));
  const int64_t groups = count_groups(ptr);
  const Tensor lengths = rows.slice(1, 1, groups + 1) - rows.slice(1, 0, groups);
  Shape shape = ptr.shape();
  shape.back() = length;
  const Tensor across_rows = range_of_each(op, offsets_of(lengths.reshape({lengths.numel()})));
  return freeze(remainder(across_rows, groups).reshape(shape));
}

/// A source and its groups, in the terms of scatter.h.
struct Segments {
  Tensor src;
  GroupIndex index;
  int dim;
};

Segments segments_of(std::string_view op, const Tensor& src, const Tensor& ptr) {
  const int64_t length = index_of_ptr(op, ptr).size(-1);
  require_same_device(op, src, ptr);
  const int dim = ptr.dim() - 1;
  GNN_CHECK(src.dim() > dim && (src.size(dim) == length || ptr.numel() == 0), op,
            "the ptr, {}, ends with {}, and not with the size of dimension {} of {}", describe(ptr),
            length, dim, describe(src));
  return {ptr.numel() == 0 ? src.slice(dim, 0, 0) : src, GroupIndex::from_ptr(ptr), dim};
}

Tensor gather_segments(std::string_view op, const Tensor& src, const Tensor& index) {
  if (index.dim() == 1) return gather(src, index);
  const int dim = index.dim() - 1;
  GNN_CHECK(src.dim() > dim, op, "the source, {}, has no dimension {}", describe(src), dim);
  Shape shape = src.shape();
  shape[dim] = index.size(dim);
  return gather(src, dim, as_column(index, src.dim()).expand(shape));
}

}  // namespace

Tensor ptr2index(const Tensor& ptr) { return index_of_ptr("ptr2index", ptr); }

Tensor detail::index_of_ptr(std::string_view op, const Tensor& ptr) {
  require_ascending(op, "ptr", ptr);
  return *derived_from<Tensor>(ptr, "index of ptr", [&] {
    if (ptr.numel() == 0) {
      Shape none = ptr.shape();
      none.back() = 0;
      return freeze(empty(none, DType::Int64, ptr.device()));
    }
    const Tensor starts = ptr.select(-1, 0);
    GNN_CHECK((ptr.dim() == 1 ? starts : any(starts)).item<int64_t>() == 0, op,
              "the ptr, {}, must start with 0", describe(ptr));
    return ptr.dim() == 1 ? range_of_each(op, contiguous(ptr, DType::Int64))
                          : index_of_ptr_rows(op, ptr);
  });
}

GroupIndex GroupIndex::from_ptr(const Tensor& ptr) {
  GroupIndex groups(ptr2index(ptr));
  groups.size_ = count_groups(ptr);
  return groups;
}

Tensor index2ptr(const Tensor& index, int64_t size) {
  require_ascending("index2ptr", "index", index);
  return Groups::of("index2ptr", index, size)->offsets().to(DType::Int64);
}

Tensor segment_coo(const Tensor& src, const Tensor& index, const ScatterOptions& options) {
  constexpr std::string_view kSegmentCoo = "segment_coo";
  require_ascending(kSegmentCoo, "index", index);
  require_same_device(kSegmentCoo, src, index);
  const int given = wrap_dim(kSegmentCoo, options.dim, src.dim());
  const int dim = index.dim() == 1 ? given : index.dim() - 1;
  GNN_CHECK(given == 0 || given == dim, kSegmentCoo,
            "the index, {}, has its groups along dimension {}", describe(index), dim);
  GNN_CHECK(dim < src.dim() && index.size(-1) == src.size(dim), kSegmentCoo,
            "the index, {}, needs one group for each position along dimension {} of {}",
            describe(index), dim, describe(src));
  return scatter(src, index, {dim, options.dim_size, options.reduce});
}

Tensor segment_csr(const Tensor& src, const Tensor& ptr, Reduce reduce) {
  const auto [values, index, dim] = segments_of("segment_csr", src, ptr);
  return scatter(values, index, {.dim = dim, .reduce = reduce});
}

ScatterExtremum segment_max_csr(const Tensor& src, const Tensor& ptr) {
  const auto [values, index, dim] = segments_of("segment_max_csr", src, ptr);
  return scatter_max(values, index, {dim});
}

ScatterExtremum segment_min_csr(const Tensor& src, const Tensor& ptr) {
  const auto [values, index, dim] = segments_of("segment_min_csr", src, ptr);
  return scatter_min(values, index, {dim});
}

Tensor gather_csr(const Tensor& src, const Tensor& ptr) {
  const Tensor index = index_of_ptr("gather_csr", ptr);
  GNN_CHECK(src.dim() >= ptr.dim() && src.size(ptr.dim() - 1) == count_groups(ptr), "gather_csr",
            "the source, {}, needs a row for each group of the ptr, {}", describe(src),
            describe(ptr));
  return gather_segments("gather_csr", src, index);
}

Tensor gather_coo(const Tensor& src, const Tensor& index) {
  require_ascending("gather_coo", "index", index);
  return gather_segments("gather_coo", src, index);
}

}  // namespace gnn
