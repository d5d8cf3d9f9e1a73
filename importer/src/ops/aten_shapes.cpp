// ATen's views, joins, casts and factories.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/random.h>
#include <gnn/ops/shift.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

/// A tensor that is made like a half one holds counts or sums, and so is in fp32.
DType type_like(const Call& c, const Value& other) {
  return c.dtype("dtype", other.is_floating() ? accumulator_of(other.dtype()) : other.dtype());
}

DType default_type(const Call& c, bool is_floating) {
  return c.dtype("dtype", is_floating ? Run::current().default_floating() : DType::Int64);
}

template <int kNumber>
Results filled_with(const Call& c) {
  return Value::filled(c.integers("size"), kNumber,
                       c.has("self") ? type_like(c, c[0]) : default_type(c, true));
}

template <int kNumber>
Results filled_like(const Call& c) {
  return Value::filled(c[0].shape(), kNumber, type_like(c, c[0]));
}

Results full_of(const Call& c) {
  const Value fill = c["fill_value"];
  const DType dtype = c.has("self")                 ? type_like(c, c[0])
                      : fill.dtype() == DType::Bool ? c.dtype("dtype", DType::Bool)
                                                    : default_type(c, fill.is_floating());
  return Value::filled(c.has("size") ? c.integers("size") : c[0].shape(), fill.number(), dtype);
}

template <Tensor (*kDraw)(Shape, Device)>
Results random_numbers(const Call& c) {
  const bool is_like = c.has("self");
  return kDraw(is_like ? c[0].shape() : c.integers("size"), Run::current().device())
      .to(is_like ? type_like(c, c[0]) : default_type(c, true));
}

Results range_of(const Call& c) {
  const Value start = c.has("start") ? c["start"] : number(0),
              step = c.has("step") ? c["step"] : number(1);
  return range(
      start, c["end"], step,
      default_type(c, start.is_floating() || c["end"].is_floating() || step.is_floating()));
}

Results linspace_of(const Call& c) {
  const int64_t steps = c.integer("steps");
  const double start = c.number("start");
  const double step = steps > 1 ? (c.number("end") - start) / static_cast<double>(steps - 1) : 0;
  const Tensor positions = arange(steps, Run::current().device()).to(DType::Float64);
  return (positions * step + start).to(default_type(c, true));
}

Results expand_to(const Call& c) {
  Shape shape = c.integers("size");
  for (int64_t d = -1; d >= -std::min<int64_t>(std::ssize(shape), c[0].dim()); --d) {
    if (shape.end()[d] == -1) shape.end()[d] = c[0].size(d);
  }
  return expand(c[0], shape);
}

Results flatten_dims(const Call& c) {
  if (c[0].dim() == 0) return reshape(c[0], {1});
  const int first = c[0].wrap(c.integer("start_dim", 0)),
            last = c[0].wrap(c.integer("end_dim", -1));
  GNN_CHECK(first <= last, "flatten", "the start is after the end");
  Shape shape = c[0].shape();
  shape[last] = detail::element_count(std::span(shape).subspan(first, last - first + 1));
  shape.erase(shape.begin() + first, shape.begin() + last);
  return reshape(c[0], shape);
}

Results unflatten_dim(const Call& c) {
  const int dim = c[0].wrap(c.integer("dim"));
  const Shape parts =
      reshape(Value::filled({c[0].size(dim)}, 0, DType::Bool), c.integers("sizes")).shape();
  Shape shape = c[0].shape();
  shape.insert(shape.erase(shape.begin() + dim), parts.begin(), parts.end());
  return reshape(c[0], shape);
}

/// The graph has as many results as the exported example gave.
Results all_parts(const Call& c, const Values& parts) {
  GNN_CHECK(parts.size() == c.result_count(), "the input",
            "gives {} parts, and the export fixed {}", parts.size(), c.result_count());
  return parts;
}

Value sliced(const Call& c, const Value& x) {
  return slice(x, c.integer("dim", 0), c.integer("start", 0), c.integer("end", INT64_MAX),
               c.integer("step", 1));
}

/// `x` with `values` at the positions along `dim` that `view` picks from all.
Value with_part(const Value& x, int64_t dim, const Value& values,
                const std::function<Value(const Value&)>& view) {
  Shape along(x.dim(), 1);
  along[x.wrap(dim)] = x.size(dim);
  const Value positions = view(arange(x.size(dim), Run::current().device()).reshape(along));
  return scatter_slices(x, dim, positions, values, {});
}

/// A vector counts as a row or a column.
template <int kDim>
Results join_matrices(const Call& c) {
  Values parts = c.list(0);
  for (Value& part : parts) {
    while (part.dim() < 2) part = unsqueeze(part, std::min(kDim, part.dim()));
  }
  return concatenate(parts, kDim);
}

Results diagonal_of(const Call& c) {
  const int rows = c[0].wrap(c.integer("dim1", 0)), columns = c[0].wrap(c.integer("dim2", 1));
  const int64_t offset = std::clamp(c.integer("offset", 0), -c[0].size(rows), c[0].size(columns));
  std::vector<int64_t> order = first_integers(c[0].dim());
  std::erase_if(order, [&](int64_t d) { return d == rows || d == columns; });
  order.insert(order.end(), {rows, columns});
  const Value matrices =
      permute(slice(c[0], offset < 0 ? rows : columns, std::abs(offset), INT64_MAX), order);
  const int64_t width = matrices.size(-1), length = std::min(matrices.size(-2), width);
  Shape flat = matrices.shape();
  flat.pop_back();
  flat.back() *= width;
  return slice(slice(reshape(matrices, flat), -1, 0, INT64_MAX, width + 1), -1, 0, length);
}

Results diagonal_matrices(const Call& c) {
  GNN_CHECK(
      c.integer("offset", 0) == 0 && c.integer("dim1", -2) == -2 && c.integer("dim2", -1) == -1,
      "a diagonal", "other than the main one of the last dimensions is not supported");
  return choose(eye(c[0].size(-1), DType::Float32, Run::current().device()), unsqueeze(c[0], -1),
                Value::filled({}, 0, c[0].dtype()));
}

void add_views(OpTable& table) {
  table.add("view reshape _unsafe_view",
            [](const Call& c) -> Results { return reshape(c[0], c.integers(1)); });
  table.add("view_as reshape_as",
            [](const Call& c) -> Results { return reshape(c[0], c[1].shape()); });
  table.add("expand broadcast_to", expand_to);
  table.add("expand_as", [](const Call& c) -> Results { return expand(c[0], c[1].shape()); });
  table.add("flatten.using_ints", flatten_dims);
  table.add("ravel", [](const Call& c) -> Results { return reshape(c[0], {c[0].numel()}); });
  table.add("diagonal", diagonal_of);
  table.add("broadcast_tensors", [](const Call& c) -> Results {
    Values all = c.list(0);
    Shape shape;
    for (const Value& x : all) shape = broadcast(shape, x.shape());
    for (Value& x : all) x = expand(x, shape);
    return all;
  });
  table.add("unflatten.int", unflatten_dim);
  table.add("unsqueeze",
            [](const Call& c) -> Results { return unsqueeze(c[0], c.integer("dim")); });
  table.add("squeeze squeeze.dim squeeze.dims", [](const Call& c) -> Results {
    return squeeze(c[0], c.has("dim") ? c.integers("dim") : first_integers(c[0].dim()));
  });
  table.add("permute", [](const Call& c) -> Results { return permute(c[0], c.integers("dims")); });
  table.add("transpose.int swapaxes",
            [](const Call& c) -> Results { return transpose(c[0], c.integer(1), c.integer(2)); });
  table.add("mT", [](const Call& c) -> Results { return transpose(c[0], -1, -2); });
  table.add("t numpy_T", [](const Call& c) -> Results {
    std::vector<int64_t> order = first_integers(c[0].dim());
    std::ranges::reverse(order);
    return permute(c[0], order);
  });
  table.add("movedim.int", [](const Call& c) -> Results {
    std::vector<int64_t> order = first_integers(c[0].dim());
    const int source = c[0].wrap(c.integer(1));
    std::erase(order, source);
    order.insert(order.begin() + c[0].wrap(c.integer(2)), source);
    return permute(c[0], order);
  });
  table.add("select.int", [](const Call& c) -> Results {
    return select(c[0], c.integer("dim"), c.integer("index"));
  });
  table.add("slice.Tensor", [](const Call& c) -> Results { return sliced(c, c[0]); });
  table.add("narrow", [](const Call& c) -> Results {
    const int64_t dim = c.integer("dim"), length = c.integer("length");
    const Value rest = slice(c[0], dim, c.integer("start"), INT64_MAX);
    GNN_CHECK(length >= 0 && length <= rest.size(dim), "narrow", "the length {} does not fit",
              length);
    return slice(rest, dim, 0, length);
  });
  table.add("split.Tensor", [](const Call& c) {
    return all_parts(c, split_evenly(c[0], c.integer("dim", 0), c.integer(1)));
  });
  table.add("split_with_sizes split.sizes", [](const Call& c) {
    return all_parts(c, split(c[0], c.integer("dim", 0), c.integers(1)));
  });
  table.add("chunk", [](const Call& c) {
    const int64_t dim = c.integer("dim", 0), chunks = std::max<int64_t>(c.integer("chunks"), 1);
    return all_parts(c, split_evenly(c[0], dim, (c[0].size(dim) - 1) / chunks + 1));
  });
  table.add("unbind.int",
            [](const Call& c) { return all_parts(c, unbind(c[0], c.integer("dim", 0))); });
  table.add("detach", [](const Call& c) -> Results { return detach(c[0]); });
}

void add_copies(OpTable& table) {
  table.add("cat concat concatenate",
            [](const Call& c) -> Results { return concatenate(c.list(0), c.integer("dim", 0)); });
  table.add("stack",
            [](const Call& c) -> Results { return stack(c.list(0), c.integer("dim", 0)); });
  table.add("hstack", [](const Call& c) -> Results {
    Values parts = c.list(0);
    for (Value& part : parts) part = part.dim() == 0 ? unsqueeze(part, 0) : part;
    return concatenate(parts, !parts.empty() && parts[0].dim() > 1 ? 1 : 0);
  });
  table.add("vstack row_stack", join_matrices<0>);
  table.add("column_stack", join_matrices<1>);
  table.add("diag_embed", diagonal_matrices);
  table.add("repeat tile", [](const Call& c) -> Results { return tile(c[0], c.integers(1)); });
  table.add("flip", [](const Call& c) -> Results {
    return c.integers("dims").empty()
               ? c[0]
               : flip(c[0].in_place(), wrapped_dims(c[0], c.integers("dims")));
  });
  table.add("roll", [](const Call& c) -> Results {
    return roll(c[0].tensor(), c.integers("shifts"), wrapped_dims(c[0], c.integers("dims")));
  });
  table.add("pad constant_pad_nd", [](const Call& c) -> Results {
    return pad(c[0], c.integers("pad"), c.text("mode", "constant"), c.optional("value"));
  });
  table.add("triu",
            [](const Call& c) -> Results { return triu(c[0].tensor(), c.integer("diagonal", 0)); });
  table.add("tril",
            [](const Call& c) -> Results { return tril(c[0].tensor(), c.integer("diagonal", 0)); });
  table.add("to.dtype to.dtype_layout to.device _to_copy",
            [](const Call& c) -> Results { return cast(c[0], c.dtype("dtype", c[0].dtype())); });
  table.add("type_as to.other", [](const Call& c) -> Results { return cast_like(c[0], c[1]); });
  table.add("copy fill.Scalar fill.Tensor", [](const Call& c) -> Results {
    Value source = c[1];
    while (source.dim() > c[0].dim() && source.size(0) == 1) source = squeeze(source, {0});
    return expand(cast_like(source, c[0]), c[0].shape());
  });
  table.add("slice_scatter", [](const Call& c) -> Results {
    return with_part(c[0], c.integer("dim", 0), c[1],
                     [&](const Value& all) { return sliced(c, all); });
  });
  table.add("select_scatter", [](const Call& c) -> Results {
    const int64_t dim = c.integer("dim"), index = c.integer("index");
    return with_part(c[0], dim, unsqueeze(c[1], dim),
                     [&](const Value& all) { return select(all, dim, index); });
  });
}

void add_factories(OpTable& table) {
  table.add("zeros empty.memory_format new_zeros new_empty", filled_with<0>);
  table.add("ones new_ones", filled_with<1>);
  table.add("zeros_like empty_like zero", filled_like<0>);
  table.add("ones_like", filled_like<1>);
  table.add("full new_full full_like", full_of);
  table.add("scalar_tensor", [](const Call& c) -> Results {
    return Value::filled({}, c[0].number(), default_type(c, true));
  });
  table.add("arange arange.start arange.start_step", range_of);
  table.add("rand rand_like", random_numbers<gnn::rand>, /*is_deterministic=*/false);
  table.add("randn randn_like", random_numbers<randn>, /*is_deterministic=*/false);
  table.add("linspace", linspace_of);
  table.add("eye eye.m", [](const Call& c) -> Results {
    const Device device = Run::current().device();
    const int64_t rows = c.integer("n");
    return (arange(rows, device).unsqueeze(1) == arange(c.integer("m", rows), device))
        .to(default_type(c, true));
  });
}

}  // namespace

void add_aten_shapes(OpTable& table) {
  table.start("aten::");
  add_views(table);
  add_copies(table);
  add_factories(table);
  // For a write through a view: see readers/aliases.h. Saved models hold these names.
  table.start("gnn::");
  table.add("positions", [](const Call& c) -> Results {
    return arange(c[0].numel(), Run::current().device()).reshape(c[0].shape());
  });
  table.add("put", [](const Call& c) -> Results {
    const auto flat = [&](int argument) { return reshape(c[argument], {c[argument].numel()}); };
    return reshape(scatter_slices(flat(0), 0, c[1], flat(2), {}), c[0].shape());
  });
}

}  // namespace gnn::importer
