#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/shift.h>

#include <numeric>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/values/ops.h"

namespace gnn::importer {
namespace {

using detail::element_count;

/// Each part of a split is a value of its own.
constexpr int64_t kMostParts = 1 << 16;

/// Whether an op that keeps the rows of `x` should wait with it.
bool can_wait(const Value& x, const Shape& result) {
  return x.is_pending() && x.dim() > 0 && can_fuse(result, x.dtype()) && result[0] == x.size(0);
}

Shape without_rows(const Shape& shape) { return {shape.begin() + 1, shape.end()}; }

}  // namespace

std::vector<int64_t> first_integers(int64_t count) {
  std::vector<int64_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Value reshape(const Value& x, Shape shape) {
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    *free = x.numel() / std::max<int64_t>(element_count(shape), 1);
  }
  GNN_CHECK(element_count(shape) == x.numel(), "reshape", "{} cannot become {}",
            to_string(x.shape()), to_string(shape));
  if (shape == x.shape()) return x;
  if (x.is_filled()) return Value::filled(shape, x.node().number, x.dtype());
  if (!can_wait(x, shape)) return x.in_place().reshape(shape);
  return Value(
      Node{shape,
           x.dtype(),
           Kind::Other,
           {x},
           [=](std::vector<Tensor>& in) { return in[0].reshape(shape); },
           [=](const std::vector<Message>& in) { return in[0].reshape(without_rows(shape)); }});
}

Value unsqueeze(const Value& x, int64_t dim) {
  const int place = x.wrap(dim, 1);
  if (!x.is_pending() && !x.is_filled()) return x.in_place().unsqueeze(place);
  Shape shape = x.shape();
  shape.insert(shape.begin() + place, 1);
  return reshape(x, shape);
}

Value squeeze(const Value& x, const std::vector<int64_t>& dims) {
  if (x.dim() == 0) return x;
  const std::vector<int> dropped = wrapped_dims(x, dims);
  Shape shape;
  for (int d = 0; d < x.dim(); ++d) {
    if (x.size(d) != 1 || std::ranges::count(dropped, d) == 0) shape.push_back(x.size(d));
  }
  return reshape(x, shape);
}

Value permute(const Value& x, const std::vector<int64_t>& dims) {
  const std::vector<int> order = wrapped_dims(x, dims);
  if (std::ranges::equal(order, first_integers(x.dim()))) return x;
  return gnn::permute(x.in_place(), order);
}

Value transpose(const Value& x, int64_t dim0, int64_t dim1) {
  std::vector<int64_t> order = first_integers(x.dim());
  std::swap(order[x.wrap(dim0)], order[x.wrap(dim1)]);
  return permute(x, order);
}

Shape broadcast(const Shape& a, const Shape& b) {
  const std::optional<Shape> both = detail::broadcast_shapes(a, b);
  if (!both) detail::fail("shapes", "{} and {} do not broadcast", to_string(a), to_string(b));
  return *both;
}

Value expand(const Value& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  GNN_CHECK(broadcast(x.shape(), shape) == shape, "expand", "{} cannot become {}",
            to_string(x.shape()), to_string(shape));
  if (x.is_filled()) return Value::filled(shape, x.node().number, x.dtype());
  return x.in_place().expand(shape);
}

Value tile(const Value& x, std::vector<int64_t> repeats) {
  if (std::ssize(repeats) < x.dim()) repeats.insert(repeats.begin(), x.dim() - repeats.size(), 1);
  Shape shape = x.shape();
  shape.insert(shape.begin(), repeats.size() - shape.size(), 1);
  Value out = reshape(x, shape);
  for (size_t d = 0; d < repeats.size(); ++d) {
    if (repeats[d] == 1) continue;
    const int64_t before = element_count(std::span(shape).first(d));
    const int64_t after = element_count(std::span(shape).subspan(d));
    shape[d] = element_count(Shape{shape[d], repeats[d]});
    out = reshape(expand(reshape(out, {before, 1, after}), {before, repeats[d], after}), shape);
  }
  return out;
}

Value slice(const Value& x, int64_t dim, int64_t begin, int64_t end, int64_t step) {
  GNN_CHECK(step != 0, "slice", "the step is 0");
  const int along = x.wrap(dim);
  const int64_t size = x.size(along), before_first = step < 0 ? -1 : 0;
  const auto clipped = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + size : bound, before_first, size + before_first);
  };
  begin = clipped(begin);
  end = clipped(end);
  step = std::clamp(step, -size - 1, size + 1);
  if (step < 0) {
    return flip(x.in_place(), along).slice(along, size - 1 - begin, size - 1 - end, -step);
  }
  Shape shape = x.shape();
  shape[along] = std::max<int64_t>(end - begin + step - 1, 0) / step;
  if (shape == x.shape()) return x;
  if (x.is_filled()) return Value::filled(shape, x.node().number, x.dtype());
  if (step != 1 || along != x.dim() - 1 || !can_wait(x, shape))
    return x.in_place().slice(along, begin, std::max(begin, end), step);
  return Value(Node{shape,
                    x.dtype(),
                    Kind::Other,
                    {x},
                    [=](std::vector<Tensor>& in) { return in[0].slice(-1, begin, end); },
                    [=](const std::vector<Message>& in) { return in[0].slice(begin, end); }});
}

Value select(const Value& x, int64_t dim, int64_t position) {
  const int along = x.wrap(dim);
  const int64_t size = x.size(along);
  GNN_CHECK(position >= -size && position < size, "an index", "{} is outside [0, {})", position,
            size);
  if (!x.is_pending()) return x.in_place().select(along, position);
  const int64_t begin = position < 0 ? position + size : position;
  return squeeze(slice(x, along, begin, begin + 1), {along});
}

Values split(const Value& x, int64_t dim, const std::vector<int64_t>& sizes) {
  Values parts;
  int64_t begin = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > x.size(dim) - begin) break;
    parts.push_back(slice(x, dim, begin, begin + size));
    begin += size;
  }
  GNN_CHECK(parts.size() == sizes.size() && begin == x.size(dim), "split",
            "the sizes {} do not add up to {}", to_string(sizes), x.size(dim));
  return parts;
}

Values split_evenly(const Value& x, int64_t dim, int64_t size) {
  const int64_t whole = x.size(dim);
  if (whole == 0) return {x};
  GNN_CHECK(size > 0 && whole / size <= kMostParts, "split",
            "parts of {} must be positive, and at most {} in number", size, kMostParts);
  std::vector<int64_t> sizes(whole / size, size);
  if (whole % size != 0) sizes.push_back(whole % size);
  return split(x, dim, sizes);
}

Values unbind(const Value& x, int64_t dim) {
  Values parts = x.size(dim) > 0 ? split_evenly(x, dim, 1) : Values();
  for (Value& part : parts) part = squeeze(part, {dim});
  return parts;
}

Value concatenate(const Values& parts, int64_t dim) {
  GNN_CHECK(!parts.empty(), "cat", "needs at least one tensor");
  DType dtype = parts[0].dtype();
  for (const Value& part : parts) dtype = promote_types(dtype, part.dtype());
  Values kept;
  for (const Value& part : parts) {
    // PyTorch lets an empty vector stand among tensors of any shape.
    if (part.shape() == Shape{0}) continue;
    kept.push_back(is_half(part.dtype()) && dtype == DType::Float32 ? part : cast(part, dtype));
  }
  if (kept.size() < 2) return cast(kept.empty() ? parts[0] : kept[0], dtype);
  const int along = kept[0].wrap(dim);
  const auto join = [=](std::vector<Tensor>& in) {
    for (Tensor& part : in) part = part.to(dtype);
    return cat(in, along);
  };
  Shape shape = kept[0].shape();
  const bool joins_features =
      along > 0 && std::ranges::all_of(kept, [&](const Value& part) {
        return part.dim() == along + 1 && can_fuse(part.shape(), dtype) &&
               std::equal(shape.begin(), shape.end() - 1, part.shape().begin());
      });
  if (!joins_features) {
    std::vector<Tensor> tensors = on_one_device(kept);
    return join(tensors);
  }
  shape.back() = 0;
  for (const Value& part : kept) shape.back() += part.size(-1);
  return Value(Node{shape, dtype, Kind::Other, kept, join, concat});
}

Value stack(Values parts, int64_t dim) {
  for (Value& part : parts) part = unsqueeze(part, dim);
  return concatenate(parts, dim);
}

Value range(const Value& start, const Value& end, const Value& step, DType dtype) {
  const Device device = Run::current().device();
  if (!start.is_floating() && !end.is_floating() && !step.is_floating()) {
    const int64_t first = start.integer(), last = end.integer(), stride = step.integer();
    if (stride > 0 ? last <= first : stride < 0 && last >= first) return empty({0}, dtype, device);
    return arange(first, last, stride, device).to(dtype);
  }
  const double first = start.number().real(), stride = step.number().real();
  const double count = std::ceil((end.number().real() - first) / stride);
  GNN_CHECK(count < 1e15, "range", "has no end");
  const Tensor steps = arange(static_cast<int64_t>(std::max(count, 0.0)), device);
  return (steps.to(DType::Float64) * stride + first).to(dtype);
}

}  // namespace gnn::importer
