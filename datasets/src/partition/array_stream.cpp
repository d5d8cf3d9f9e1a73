#include "datasets/src/partition/array_stream.h"

#include "gnn/internal/core/tensor_impl.h"

namespace gnn::detail {

ArrayStream::ArrayStream(const Archive& archive, const std::string& member)
    : input_(archive.open(member)), layout_(read_npy_layout(*input_)) {
  input_->require_bytes(checked_bytes(name(), layout_.type, layout_.stored_shape));
  left_ = element_count(layout_.stored_shape);
}

Tensor ArrayStream::read(const Shape& shape, DType dtype) {
  Tensor values = read_numbers(*input_, layout_.type, shape, dtype);
  left_ -= values.numel();
  if (left_ == 0) input_->require_end();
  return values;
}

EdgeStream::EdgeStream(const Archive& archive, std::string member, bool prefers_pairs,
                       int64_t at_once)
    : archive_(archive), member_(std::move(member)), at_once_(at_once) {
  const ArrayStream array(archive_, member_);
  Shape shape = array.layout().stored_shape;
  if (array.layout().is_column_major) std::ranges::reverse(shape);
  if (element_count(shape) == 0) return;
  GNN_CHECK(shape.size() == 2 && (shape[0] == 2 || shape[1] == 2), array.name(),
            "has the shape {}, and needs [2, edges] or [edges, 2]", to_string(shape));
  const bool holds_pairs = shape[1] == 2 && (shape[0] != 2 || prefers_pairs);
  is_stored_in_pairs_ = holds_pairs != array.layout().is_column_major;
  size_ = element_count(shape) / 2;
}

void EdgeStream::for_each(int64_t nodes, const Visit& visit) const {
  if (size_ == 0) return visit(0, {}, {});
  ArrayStream front(archive_, member_), back(archive_, member_);
  const auto count_from = [&](int64_t first) { return std::min(at_once_, size_ - first); };
  // A zip cannot seek, so the sources are read once more to get at the targets.
  for (int64_t first = 0; first < size_ && !is_stored_in_pairs_; first += at_once_)
    back.read({count_from(first)}, DType::Int64);
  for (int64_t first = 0; first < size_; first += at_once_) {
    const int64_t count = count_from(first);
    const Tensor pairs = is_stored_in_pairs_ ? front.read({count, 2}, DType::Int64) : Tensor();
    const auto ends_of = [&](ArrayStream& stream, int side) {
      Tensor ends =
          pairs.defined() ? pairs.select(1, side).contiguous() : stream.read({count}, DType::Int64);
      for (int64_t edge = first; const int64_t node : std::span(address<int64_t>(ends), count)) {
        GNN_CHECK(node >= 0 && node < nodes, front.name(),
                  "edge {} names the node {}, and the nodes are numbered from 0 to {}", edge, node,
                  nodes - 1);
        ++edge;
      }
      return ends;
    };
    const Tensor sources = ends_of(front, 0), targets = ends_of(back, 1);
    visit(first, std::span(address<int64_t>(sources), count),
          std::span(address<int64_t>(targets), count));
  }
}

}  // namespace gnn::detail
