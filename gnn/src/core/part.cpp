#include "gnn/internal/core/part.h"

namespace gnn {

using namespace detail;

namespace {

Tensor with_whole_shape(std::shared_ptr<PartStorage> part, DType dtype, const Shape& local_shape) {
  Shape shape = with_rows(local_shape, part->rows->total());
  Shape strides = contiguous_strides(shape);
  Tensor whole = TensorImpl::make(std::move(part), dtype, std::move(shape), std::move(strides), 0);
  TensorImpl::of(whole).offset = PartStorage::kNoOffset;
  return whole;
}

}  // namespace

bool is_part(const Tensor& x) {
  return x.defined() && TensorImpl::of(x).offset == PartStorage::kNoOffset;
}

Tensor local_rows(const Tensor& x) {
  if (!is_part(x)) return x;
  PartStorage& part = PartStorage::of(x);
  if (!part.local.defined()) part.local = freeze(part.index->values());
  return part.local;
}

Tensor detail::make_part(RowSetPtr rows, Tensor local) {
  const auto part = std::make_shared<PartStorage>(local.device());
  part->rows = std::move(rows);
  part->local = std::move(local);
  return with_whole_shape(part, part->local.dtype(), part->local.shape());
}

Tensor detail::make_index_part(RowSetPtr rows, Device device,
                               std::shared_ptr<const PartIndex> index) {
  const auto part = std::make_shared<PartStorage>(device);
  part->rows = std::move(rows);
  part->index = std::move(index);
  return with_whole_shape(part, DType::Int64, {0});
}

RowSetPtr detail::rows_of(const Tensor& x) {
  return is_part(x) ? PartStorage::of(x).rows : nullptr;
}

RowSetPtr detail::rows_of_any(std::span<const Tensor> tensors) {
  const auto found = std::ranges::find_if(tensors, is_part);
  return found == tensors.end() ? nullptr : rows_of(*found);
}

Tensor detail::take_local_rows(Tensor&& part) {
  const Tensor last_handle = std::move(part);
  return local_rows(last_handle);
}

Tensor detail::empty_like(const Tensor& x, DType dtype) {
  const RowSetPtr rows = rows_of(x);
  if (!rows) return empty(x.shape(), dtype, x.device());
  return make_part(rows, empty(with_rows(x.shape(), rows->count()), dtype, x.device()));
}

void detail::refuse_part(std::string_view op, const Tensor& part) {
  fail(op,
       "this op cannot work across the rows of {}, of which each rank holds only its own; give it "
       "gather_whole(x), or local_rows(x) if this rank's rows are meant",
       describe(part));
}

}  // namespace gnn
