#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/shift.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/map.h"
#include "gnn/internal/ops/reduce.h"

namespace gnn {

using namespace detail;

namespace {

/// What stands before `x` along `dim`, or after it.
Tensor border(const Tensor& x, int dim, int64_t width, bool is_after, PadMode mode) {
  const int64_t length = x.size(dim);
  Shape shape = x.shape();
  shape[dim] = width;
  if (width == 0) return x.slice(dim, 0, 0);
  const int64_t needed = mode == PadMode::Replicate ? 1
                         : mode == PadMode::Reflect ? width + 1
                                                    : width;
  GNN_CHECK(length >= needed, "pad",
            "a border of {} in this mode needs {} elements along dimension {} of {}", width, needed,
            dim, describe(x));
  const auto near_end = [&](bool last, int64_t skipped, int64_t count) {
    return last ? x.slice(dim, length - skipped - count, length - skipped)
                : x.slice(dim, skipped, skipped + count);
  };
  if (mode == PadMode::Replicate) return near_end(is_after, 0, 1).expand(shape);
  return mode == PadMode::Reflect ? flip(near_end(is_after, 1, width), dim)
                                  : near_end(!is_after, 0, width);
}

/// What two widths do to a dimension: they cut it to [begin, end), and add borders.
struct Margins {
  int dim;
  int64_t before, begin, end, after;
};

std::vector<Margins> margins_of(const Tensor& x, const std::vector<int64_t>& widths) {
  GNN_CHECK(widths.size() % 2 == 0 && std::ssize(widths) / 2 <= x.dim(), "pad",
            "needs two widths for each of the last dimensions of {}, got {}", describe(x),
            to_string(widths));
  std::vector<Margins> all;
  for (size_t i = 0; i < widths.size(); i += 2) {
    const int dim = x.dim() - 1 - static_cast<int>(i / 2);
    const int64_t before = std::max<int64_t>(widths[i], 0),
                  after = std::max<int64_t>(widths[i + 1], 0);
    all.push_back({dim, before, before - widths[i], x.size(dim) + widths[i + 1] - after, after});
    GNN_CHECK(all.back().begin <= all.back().end, "pad", "the widths {} cut more than {} has",
              to_string(widths), describe(x));
  }
  return all;
}

Tensor pad_with_constant(const Tensor& x, std::vector<int64_t> widths, double value) {
  const std::vector<Margins> margins = margins_of(x, widths);
  if (is_part(x)) {
    if (std::ssize(margins) == x.dim()) refuse_part("pad", x);
    return by_rows(x, [&](const Tensor& own) { return pad_with_constant(own, widths, value); });
  }
  Shape shape = x.shape();
  for (const Margins& m : margins) shape[m.dim] = m.before + m.end - m.begin + m.after;
  const Tensor out = empty(shape, x.dtype(), x.device());
  Tensor inside = out, kept = x.detach();
  for (const Margins& m : margins) {
    const int64_t end = shape[m.dim] - m.after;
    inside.slice(m.dim, 0, m.before).fill_(value);
    inside.slice(m.dim, end, shape[m.dim]).fill_(value);
    inside = inside.slice(m.dim, m.before, end);
    kept = kept.slice(m.dim, m.begin, m.end);
  }
  map_into(inside, functor::Copy(), {kept});
  for (int64_t& width : widths) width = -width;
  return record("pad", out, {{x, [widths](const Tensor& grad) { return pad(grad, widths); }}});
}

Tensor triangle(std::string_view op, const Tensor& x, int64_t diagonal, bool is_upper) {
  GNN_CHECK(x.dim() >= 2, op, "needs a matrix or a batch of them, got {}", describe(x));
  const int64_t rows = x.size(-2), columns = x.size(-1);
  // One flag for each diagonal, which a view repeats along it.
  const Tensor diagonals = arange(rows + columns + 1, x.device()) - rows;
  const Tensor flags = is_upper ? diagonals >= diagonal : diagonals <= diagonal;
  return where(restride(flags, {rows, columns}, {-1, 1}, rows), x, 0).to(x.dtype());
}

}  // namespace

Tensor flip(const Tensor& x, const Dims& dims) {
  if (x.dim() == 0) return flip(x.unsqueeze(0), dims).squeeze(0);
  const Reduced checked("flip", x, dims);
  Shape strides = x.strides();
  int64_t last = 0;
  for (const int given : dims.list()) {
    const int dim = wrap_dim("flip", given, x.dim());
    last += (x.size(dim) - 1) * strides[dim];
    strides[dim] = -strides[dim];
  }
  return record("flip", restride(x, x.shape(), strides, last).clone(),
                {{x, [dims](const Tensor& grad) { return flip(grad, dims); }}});
}

Tensor roll(const Tensor& x, int64_t shift, const Dims& dims) {
  return roll(x, std::vector{shift}, dims);
}

Tensor roll(const Tensor& x, const std::vector<int64_t>& shifts, const Dims& dims) {
  if (dims.list().empty() && shifts.size() == 1)
    return roll(flatten(x), shifts, 0).reshape(x.shape());
  GNN_CHECK(shifts.size() == dims.list().size(), "roll", "{} shifts for {} dimensions",
            shifts.size(), dims.list().size());
  Tensor rolled = x;
  for (size_t i = 0; i < shifts.size(); ++i) {
    const int dim = wrap_dim("roll", dims.list()[i], x.dim());
    const int64_t length = x.size(dim),
                  cut = length == 0 ? 0 : (length - shifts[i] % length) % length;
    rolled = cat({rolled.slice(dim, cut, length), rolled.slice(dim, 0, cut)}, dim);
  }
  return rolled;
}

Tensor pad(const Tensor& x, const std::vector<int64_t>& widths, const PadOptions& options) {
  if (options.mode == PadMode::Constant) return pad_with_constant(x, widths, options.value);
  Tensor padded = x;
  for (const auto& [dim, before, begin, end, after] : margins_of(x, widths)) {
    const Tensor kept = padded.slice(dim, begin, end);
    // As in PyTorch, only a circle closes over what is left of a cut.
    const Tensor& source = options.mode == PadMode::Circular ? kept : padded;
    padded = cat({border(source, dim, before, false, options.mode), kept,
                  border(source, dim, after, true, options.mode)},
                 dim);
  }
  return padded;
}

Tensor triu(const Tensor& x, int64_t diagonal) { return triangle("triu", x, diagonal, true); }
Tensor tril(const Tensor& x, int64_t diagonal) { return triangle("tril", x, diagonal, false); }

}  // namespace gnn
