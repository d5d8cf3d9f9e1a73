#include <gnn/autograd/record.h>
#include <gnn/core/guards.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>

#include <cmath>
#include <limits>
#include <map>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ops/epilogue.h"
#include "gnn/internal/ops/map.h"
#include "gnn/src/ops/matmul/matmul_kernel.h"
#include "gnn/src/ops/matmul/matrix_shapes.h"

namespace gnn {
namespace {

using namespace detail;

constexpr int64_t kLargestSize = std::numeric_limits<int>::max();

void require_compatible(std::string_view op, const Tensor& a, const Tensor& b) {
  require_same_device(op, a, b);
  GNN_CHECK(a.is_floating() && b.is_floating(), op, "needs floating tensors, got {} and {}",
            describe(a), describe(b));
  GNN_CHECK(autocast_type(a.dtype()) == autocast_type(b.dtype()), op,
            "{} and {} differ in type; cast one with to(dtype), or turn autocast on", describe(a),
            describe(b));
}

bool is_stored_by(const Tensor& matrix, int outer, int inner) {
  const int64_t leading = matrix.strides()[matrix.dim() + outer];
  return matrix.strides()[matrix.dim() + inner] == 1 && leading >= matrix.size(inner) &&
         leading <= kLargestSize;
}

// Transposes and slices of rows are read in place; any other layout is contiguous.
Tensor readable(const Tensor& matrix) {
  if (is_stored_by(matrix, -2, -1) || is_stored_by(matrix, -1, -2)) return matrix.detach();
  return restride(contiguous(matrix), matrix.shape(), contiguous_strides(matrix.shape()));
}

GemmOperand operand_of(const Tensor& matrix) {
  const bool transposed = !is_stored_by(matrix, -2, -1);
  return {address(matrix), transposed, matrix.strides()[matrix.dim() - (transposed ? 1 : 2)],
          matrix.dim() == 3 ? matrix.strides()[0] : 0};
}

void run_gemm(const Tensor& out, const Tensor& a, const Tensor& b, const Tensor& bias,
              const EpilogueSteps& steps, bool tf32) {
  const Device device = out.device();
  const double flops = 2.0 * static_cast<double>(out.numel() * a.size(-1));
  // NVIDIA advises 32 MB for Hopper, which would be most of a small graph's memory.
  const int64_t workspace_bytes = int64_t{flops > 1e9 ? 32 : 4} << 20;
  const Tensor workspace =
      device.is_cuda() ? empty({workspace_bytes}, DType::Bool, device) : Tensor();
  run(device,
      GemmKernel{.dtype = a.dtype(),
                 .batch = a.dim() == 3 ? a.size(0) : 1,
                 .m = a.size(-2),
                 .n = b.size(-1),
                 .k = a.size(-1),
                 .a = operand_of(a),
                 .b = operand_of(b),
                 .out = address(out),
                 .bias = address(bias),
                 .epilogue = steps.view(),
                 .allows_tf32 = tf32,
                 .workspace = address(workspace),
                 .workspace_bytes = static_cast<size_t>(workspace_bytes)},
      {.table = address(workspace), .flops = flops});
}

// cuBLAS does not promise that its ReLU lets a NaN through, as ours must. So each kind of product
// is tried, once.
bool blas_relu_keeps_nan(DType dtype, Device device, bool with_bias, bool tf32) {
  thread_local std::map<std::tuple<DType, int, bool, bool>, bool> known;
  const std::tuple key(dtype, device.index(), with_bias, tf32);
  if (!known.contains(key) && !is_capturing()) {
    constexpr int64_t kSize = 64;
    const Tensor nan = full({kSize, kSize}, NAN, dtype, device);
    const Tensor out = empty(nan.shape(), dtype, device);
    run_gemm(out, nan, nan, with_bias ? nan[0] : Tensor(), {.relu = true}, tf32);
    known[key] = std::isnan(out[0][0].item());
  }
  return known.contains(key) && known[key];
}

// On a GPU, any further step needs a pass of its own, which does the ReLU as well.
EpilogueSteps take_steps(EpilogueSteps& steps, const Tensor& out, bool with_bias, bool tf32) {
  if (!out.device().is_cuda()) return std::exchange(steps, {});
  const bool is_relu_alone = steps.relu && !steps.addend.defined() && !steps.bias.defined() &&
                             !steps.mask && !steps.gate.defined();
  const bool takes = is_relu_alone && out.dim() == 2 &&
                     blas_relu_keeps_nan(out.dtype(), out.device(), with_bias, tf32);
  return takes ? std::exchange(steps, {}) : EpilogueSteps();
}

// Two matrices, or two batches of one length.
Tensor multiply(const Tensor& a, const Tensor& b, const Tensor& bias) {
  Shape shape = a.shape();
  shape.back() = b.size(-1);
  GNN_CHECK(std::max({a.size(0), a.size(-2), a.size(-1), b.size(-1)}) <= kLargestSize, "matmul",
            "{} times {}: no size may pass 2^31 - 1", describe(a), describe(b));
  Tensor out = empty(shape, a.dtype(), a.device());
  if (a.size(-1) == 0)
    map_into(out, functor::Copy(), {bias.defined() ? Operand(bias) : Operand(0)});
  if (out.numel() == 0 || a.size(-1) == 0) return out;
  const DType bias_type = a.device().is_cuda() ? a.dtype() : accumulator_of(a.dtype());
  produce(
      out, shape.back(), {a, b, bias},
      [a = readable(a), b = readable(b), bias = bias.defined() ? contiguous(bias, bias_type) : bias,
       tf32 = precision_settings().tf32](const Tensor& result, EpilogueSteps& steps) {
        run_gemm(result, a, b, bias, take_steps(steps, result, bias.defined(), tf32), tf32);
      });
  return out;
}

Tensor product(std::string_view op, const Tensor& a, const Tensor& b, const Tensor& bias = {}) {
  // A weight arrives transposed. Its gradient is laid out alike, which spares a copy.
  const bool b_is_transposed = b.strides().back() != 1;
  // The bias's gradient goes first, to share a pass with the op before, and that of `a` goes last,
  // for the next op to join it.
  return record(
      op, multiply(a, b, bias),
      {{bias, [](const Tensor& grad) { return grad; }},
       {b,
        [=, a = Saved(a)](const Tensor& grad) {
          return b_is_transposed ? transposed(matmul(transposed(grad), a.get()))
                                 : matmul(transposed(a.get()), grad);
        }},
       {a, [=, b = Saved(b)](const Tensor& grad) { return matmul(grad, transposed(b.get())); }}});
}

// Every leading dimension of `a` counts as rows.
Tensor times_matrix(std::string_view op, const Tensor& a, const Tensor& b, const Tensor& bias) {
  require_plain(op, b);
  require_plain(op, bias);
  if (is_part(a)) {
    if (a.dim() == 1) refuse_part(op, a);
    return by_rows(a, [&](const Tensor& own) { return times_matrix(op, own, b, bias); });
  }
  Shape shape = a.shape();
  shape.pop_back();
  const Tensor rows = a.reshape({element_count(shape), a.size(-1)});
  shape.push_back(b.size(1));
  return product(op, rows, b, bias).reshape(shape);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  require_compatible("matmul", a, b);
  const std::optional<Shape> batch = broadcast_shapes(batch_shape(a), batch_shape(b));
  if (!batch || a.dim() == 0 || b.dim() == 0 || a.size(-1) != b.size(b.dim() == 1 ? 0 : -2)) {
    fail("matmul", "the shapes of {} and {} do not match", describe(a), describe(b));
  }
  if (b.dim() == 1) return matmul(a, b.unsqueeze(1)).squeeze(-1);
  if (b.dim() == 2) return times_matrix("matmul", autocast_input(a), autocast_input(b), {});
  if (a.dim() == 1) return matmul(a.unsqueeze(0), b).squeeze(-2);
  if (const RowSetPtr rows = rows_of(is_part(a) ? a : b)) {
    const int dims = std::max(a.dim(), b.dim());
    return make_part(rows, matmul(broadcast_rows_in("matmul", a, *rows, dims),
                                  broadcast_rows_in("matmul", b, *rows, dims)));
  }
  const auto batched = [&](const Tensor& x) {
    return autocast_input(x)
        .expand(with_matrix_shape(*batch, x.size(-2), x.size(-1)))
        .reshape({element_count(*batch), x.size(-2), x.size(-1)});
  };
  return product("matmul", batched(a), batched(b))
      .reshape(with_matrix_shape(*batch, a.size(-2), b.size(-1)));
}

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  require_compatible("linear", x, weight);
  GNN_CHECK(weight.dim() == 2 && x.dim() > 0 && x.size(-1) == weight.size(1), "linear",
            "the input, {}, must end in as many features as the weight, {}, has columns",
            describe(x), describe(weight));
  if (bias.defined()) {
    require_compatible("linear", weight, bias);
    GNN_CHECK(bias.shape() == Shape{weight.size(0)}, "linear",
              "the bias, {}, must have one value for each row of the weight, {}", describe(bias),
              describe(weight));
  }
  return times_matrix("linear", autocast_input(x), autocast_input(weight).t(), bias);
}

}  // namespace gnn
