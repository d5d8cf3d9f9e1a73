#include <gnn/autograd/record.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/shift.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/reduce.h"

namespace gnn {

using namespace detail;

namespace {

/// What stands before `x` along `dim`, or after it.
Tensor border(const Tensor& x, int dim, int64_t width, bool is_after, const PadOptions& options) {
  const int64_t length = x.size(dim);
  Shape shape = x.shape();
  shape[dim] = width;
  if (options.mode == PadMode::Constant || width == 0)
    return full({}, options.value, x.dtype(), x.device()).expand(shape);
  const int64_t needed = options.mode == PadMode::Replicate ? 1
                         : options.mode == PadMode::Reflect ? width + 1
                                                            : width;
  GNN_CHECK(length >= needed, "pad",
            "a border of {} in this mode needs {} elements along dimension {} of {}", width, needed,
            dim, describe(x));
  const auto near_end = [&](bool last, int64_t skipped, int64_t count) {
    return last ? x.slice(dim, length - skipped - count, length - skipped)
                : x.slice(dim, skipped, skipped + count);
  };
  if (options.mode == PadMode::Replicate) return near_end(is_after, 0, 1).expand(shape);
  return options.mode == PadMode::Reflect ? flip(near_end(is_after, 1, width), dim)
                                          : near_end(!is_after, 0, width);
}

Tensor triangle(std::string_view op, const Tensor& x, int64_t diagonal, bool is_upper) {
  GNN_CHECK(x.dim() >= 2, op, "needs a matrix or a batch of them, got {}", describe(x));
  const Tensor firsts =
      arange(x.size(-2), x.device()).unsqueeze(1) + std::clamp(diagonal, -x.size(-2), x.size(-1));
  const Tensor columns = arange(x.size(-1), x.device());
  return where(is_upper ? columns >= firsts : columns <= firsts, x, 0).to(x.dtype());
}

}  // namespace

Tensor flip(const Tensor& x, const Dims& dims) {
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
  GNN_CHECK(widths.size() % 2 == 0 && std::ssize(widths) / 2 <= x.dim(), "pad",
            "needs two widths for each of the last dimensions of {}, got {}", describe(x),
            to_string(widths));
  Tensor padded = x;
  for (size_t i = 0; i < widths.size(); i += 2) {
    const int dim = x.dim() - 1 - static_cast<int>(i / 2);
    const int64_t before = std::max<int64_t>(widths[i], 0),
                  after = std::max<int64_t>(widths[i + 1], 0);
    const int64_t begin = before - widths[i], end = x.size(dim) + widths[i + 1] - after;
    GNN_CHECK(begin <= end, "pad", "the widths {} cut more than {} has", to_string(widths),
              describe(x));
    padded = cat({border(padded, dim, before, false, options), padded.slice(dim, begin, end),
                  border(padded, dim, after, true, options)},
                 dim);
  }
  return padded;
}

Tensor triu(const Tensor& x, int64_t diagonal) { return triangle("triu", x, diagonal, true); }
Tensor tril(const Tensor& x, int64_t diagonal) { return triangle("tril", x, diagonal, false); }

}  // namespace gnn
