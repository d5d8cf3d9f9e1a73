// ONNX's shapes, joins, casts, factories and branches.

#include <gnn/ops/shift.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

/// An attribute until opset 13, and from then on the second input.
std::vector<int64_t> attribute_or_input(const Call& c, const char* name) {
  return c.has(name) ? c.integers(name) : c.integers(1);
}

Results reshape_to(const Call& c) {
  Shape shape = c.integers(1);
  for (int d = 0; d < std::ssize(shape) && !c.flag("allowzero"); ++d) {
    // An empty graph has a size of 0 that means just that.
    if (shape[d] == 0 && (d < c[0].dim() || c[0].numel() > 0)) shape[d] = c[0].size(d);
  }
  return reshape(c[0], shape);
}

Results flatten_at_axis(const Call& c) {
  const std::span shape(c[0].shape());
  const int64_t axis = c.integer("axis", 1);
  const int first = axis == c[0].dim() ? c[0].dim() : c[0].wrap(axis);
  return reshape(c[0], {detail::element_count(shape.first(first)),
                        detail::element_count(shape.subspan(first))});
}

Results unsqueeze_axes(const Call& c) {
  std::vector<int64_t> axes = attribute_or_input(c, "axes");
  GNN_CHECK(std::ssize(axes) <= kMaxDims, "the axes", "are more than the limit of {}", kMaxDims);
  for (int64_t& axis : axes) axis = c[0].wrap(axis, static_cast<int>(axes.size()));
  std::ranges::sort(axes);
  Value x = c[0];
  for (const int64_t axis : axes) x = unsqueeze(x, axis);
  return x;
}

Results slice_axes(const Call& c) {
  const std::vector<int64_t> starts = c.integers(1), ends = c.integers(2);
  const std::vector<int64_t> axes = c.has(3) ? c.integers(3) : first_integers(std::ssize(starts));
  const std::vector<int64_t> steps =
      c.has(4) ? c.integers(4) : std::vector<int64_t>(starts.size(), 1);
  GNN_CHECK(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "the starts, ends, axes and steps", "differ in length");
  Value x = c[0];
  for (size_t i = 0; i < starts.size(); ++i) {
    // Unlike Python's, a backward slice that starts before the first element holds that one.
    const int64_t start = steps[i] < 0 ? std::max(starts[i], -x.size(axes[i])) : starts[i];
    x = slice(x, axes[i], start, ends[i], steps[i]);
  }
  return x;
}

Results split_axis(const Call& c) {
  const int64_t axis = c.integer("axis", 0), whole = c[0].size(axis);
  if (c.has("split") || c.has(1)) return split(c[0], axis, attribute_or_input(c, "split"));
  const auto parts = static_cast<int64_t>(std::max<size_t>(c.result_count(), 1));
  const int64_t size = (whole + parts - 1) / parts;
  std::vector<int64_t> sizes(parts, size);
  sizes.back() = whole - size * (parts - 1);
  return split(c[0], axis, sizes);
}

Results split_to_sequence(const Call& c) {
  const int64_t axis = c.integer("axis", 0);
  if (!c.has(1))
    return Value::of_list(c.flag("keepdims", true) ? split_evenly(c[0], axis, 1)
                                                   : unbind(c[0], axis));
  return Value::of_list(c[1].dim() == 0 ? split_evenly(c[0], axis, c.integer(1))
                                        : split(c[0], axis, c.integers(1)));
}

Results sequence_at(const Call& c) {
  const Value sequence = c[0];
  const int64_t count = std::ssize(sequence.items()), position = c.integer(1);
  GNN_CHECK(position >= -count && position < count, "a position", "{} is outside [0, {})", position,
            count);
  return sequence.items()[position < 0 ? position + count : position];
}

Results pad_axes(const Call& c) {
  const std::vector<int64_t> pads = c.integers(1);
  const std::vector<int> axes =
      wrapped_dims(c[0], c.has(3) ? c.integers(3) : first_integers(c[0].dim()));
  GNN_CHECK(pads.size() == 2 * axes.size(), "the pads", "must be two for each axis");
  std::vector<int64_t> from_last(size_t{2} * c[0].dim());
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t place = size_t{2} * (c[0].dim() - 1 - axes[i]);
    from_last[place] = pads[i];
    from_last[place + 1] = pads[i + axes.size()];
  }
  if (c.text("mode", "constant") != "constant") return pad(c[0], from_last, c.text("mode"), {});
  // A cut may reach into what the other side adds.
  std::vector<int64_t> cuts = from_last;
  for (int64_t& width : cuts) width = std::min<int64_t>(width, 0);
  for (int64_t& width : from_last) width = std::max<int64_t>(width, 0);
  return pad(pad(c[0], from_last, "constant", c.optional(2)), cuts, "constant", {});
}

}  // namespace

void add_onnx_shapes(OpTable& table) {
  table.start("");
  table.add("Shape", [](const Call& c) -> Results {
    return slice(Value::of_integers(c[0].shape()), 0, c.integer("start", 0),
                 c.integer("end", INT64_MAX));
  });
  table.add("Size",
            [](const Call& c) -> Results { return Value::filled({}, c[0].numel(), DType::Int64); });
  table.add("Reshape", reshape_to);
  table.add("Flatten", flatten_at_axis);
  table.add("Unsqueeze", unsqueeze_axes);
  table.add("Squeeze", [](const Call& c) -> Results {
    const std::vector<int64_t> axes = attribute_or_input(c, "axes");
    return squeeze(c[0], axes.empty() ? first_integers(c[0].dim()) : axes);
  });
  table.add("Transpose", [](const Call& c) -> Results {
    std::vector<int64_t> reversed = first_integers(c[0].dim());
    std::ranges::reverse(reversed);
    return permute(c[0], c.has("perm") ? c.integers("perm") : reversed);
  });
  table.add("Expand", [](const Call& c) -> Results {
    return expand(c[0], broadcast(c[0].shape(), c.integers(1)));
  });
  table.add("Tile", [](const Call& c) -> Results { return tile(c[0], c.integers(1)); });
  table.add("Concat",
            [](const Call& c) -> Results { return concatenate(c.inputs(), c.integer("axis")); });
  table.add("Slice", slice_axes);
  table.add("Split", split_axis);
  table.add("SplitToSequence", split_to_sequence);
  table.add("SequenceAt", sequence_at);
  table.add("Pad", pad_axes);
  table.add("Trilu", [](const Call& c) -> Results {
    return (c.flag("upper", true) ? triu : tril)(c[0].tensor(), c.integer(1, 0));
  });
  table.add("Cast", [](const Call& c) -> Results { return cast(c[0], c.dtype("to")); });
  table.add("CastLike", [](const Call& c) -> Results { return cast_like(c[0], c[1]); });
  table.add("ConstantOfShape", [](const Call& c) -> Results {
    if (!c.has("value"))
      return Value::filled(c.integers(0), 0, Run::current().type_for(DType::Float32));
    return Value::filled(c.integers(0), c["value"].number(), c["value"].dtype());
  });
  table.add("Range",
            [](const Call& c) -> Results { return range(c[0], c[1], c[2], c[0].dtype()); });
  // The reader has made the branches steps of their own, and their results inputs of this one.
  table.add("If", [](const Call& c) -> Results { return c[c[0].integer() != 0 ? 1 : 2]; });
}

}  // namespace gnn::importer
