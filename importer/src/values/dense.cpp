// Products, norms and reductions.

#include <gnn/linalg/linalg.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "importer/src/values/ops.h"
#include "layers/internal/row_messages.h"

namespace gnn::importer {
namespace {

Tensor tensor_or_none(const Value& x) { return x.defined() ? x.tensor() : Tensor(); }

Value scaled_and_shifted(Value x, const Value& weight, const Value& bias) {
  if (weight.defined()) x = x * weight;
  return bias.defined() ? x + bias : x;
}

/// A vector with a value for each channel, shaped to broadcast to `x`.
Value along_channels(const Value& vector, const Value& x) {
  if (!vector.defined()) return vector;
  Shape shape(x.dim() - x.wrap(1), 1);
  shape[0] = x.size(1);
  return reshape(vector, shape);
}

std::vector<int64_t> last_dims(const Value& x, int64_t count) {
  GNN_CHECK(count > 0 && count <= x.dim(), "a norm", "over {} dimensions does not fit {}", count,
            to_string(x.shape()));
  std::vector<int64_t> dims = first_integers(x.dim());
  dims.erase(dims.begin(), dims.end() - count);
  return dims;
}

DType common_type(const Values& factors) {
  DType dtype = factors.at(0).dtype();
  for (const Value& factor : factors) dtype = promote_types(dtype, factor.dtype());
  return dtype;
}

Value reduced_features(const Value& x, bool is_mean, const Shape& shape) {
  const DType dtype = accumulator_of(x.dtype());
  const auto count = static_cast<double>(x.size(-1));
  const auto on_tensors = [=](std::vector<Tensor>& in) {
    return (is_mean ? mean(upcast(in[0]), -1) : sum(upcast(in[0]), -1)).reshape(shape);
  };
  const auto on_messages = [=](const std::vector<Message>& in) {
    const Message total = detail::sum_of_features(in[0]).reshape({shape.begin() + 1, shape.end()});
    // A sum of negative zeros is +0 in PyTorch, and atan2 tells the two apart.
    return is_mean ? total / count : total + 0.0;
  };
  return Value(Node{
      shape, dtype, is_mean ? Kind::MeanOfFeatures : Kind::Other, {x}, on_tensors, on_messages});
}

Operand extreme_of(DType dtype, bool is_lowest) {
  if (is_floating(dtype)) return is_lowest ? -INFINITY : INFINITY;
  if (dtype == DType::Bool) return is_lowest ? 0 : 1;
  if (dtype == DType::Int32) return is_lowest ? INT32_MIN : INT32_MAX;
  return is_lowest ? INT64_MIN : INT64_MAX;
}

}  // namespace

Value linear(const Value& x, const Value& weight, const Value& bias) {
  GNN_CHECK(weight.dim() == 2 && x.dim() > 0 && x.size(-1) == weight.size(1), "linear",
            "the input {} does not fit the weight {}", to_string(x.shape()),
            to_string(weight.shape()));
  if (bias.defined() && bias.shape() != Shape{weight.size(0)}) return linear(x, weight, {}) + bias;
  const DType dtype = Run::current().product_type(as_floating(weight).dtype());
  const Tensor w = weight.tensor().to(dtype);
  const Tensor b = bias.defined() ? bias.tensor().to(dtype) : Tensor();
  const auto on_tensors = [=](std::vector<Tensor>& in) {
    return gnn::linear(in[0].to(dtype), w, b);
  };
  Shape shape = x.shape();
  shape.back() = weight.size(0);
  if (x.dim() < 2 || !can_fuse(x.shape(), x.dtype()) || !can_fuse(shape, dtype)) {
    std::vector<Tensor> in = {x.tensor()};
    return on_tensors(in);
  }
  const auto on_messages = [=](const std::vector<Message>& in) {
    const AutocastGuard casts_input(is_half(dtype) ? std::optional(dtype) : std::nullopt);
    return gnn::linear(autocast_type(in[0].dtype()) == dtype ? in[0] : in[0].to(dtype), w, b);
  };
  return Value(Node{shape, dtype, Kind::Linear, {x}, on_tensors, on_messages, w.numel()});
}

Value matmul(const Value& a, const Value& b) {
  const DType dtype = common_type({a, b});
  if (!is_floating(dtype)) {
    return cast(matmul(cast(a, DType::Float64), cast(b, DType::Float64)), dtype);
  }
  if (b.dim() == 2 && accumulator_of(b.dtype()) == accumulator_of(dtype))
    return linear(a, transpose(b, 0, 1), {});
  return gnn::matmul(cast(a, dtype).tensor(), cast(b, dtype).tensor());
}

Value einsum(const std::string& equation, const Values& operands) {
  const DType dtype = common_type(operands);
  std::vector<Tensor> tensors;
  for (const Value& operand : operands)
    tensors.push_back(cast(operand, is_floating(dtype) ? dtype : DType::Float64).tensor());
  return gnn::einsum(equation, tensors).to(dtype);
}

Value layer_norm(const Value& x, int64_t dims, const Value& weight, const Value& bias, double eps) {
  const Shape normalized(x.shape().end() - std::ssize(last_dims(x, dims)), x.shape().end());
  const int64_t width = detail::element_count(normalized);
  const auto is_plain = [&](const Value& part) {
    return !part.defined() || part.shape() == Shape{width};
  };
  if (dims > 1 || !is_plain(weight) || !is_plain(bias)) {
    const Value rows = layer_norm(reshape(x, {-1, width}), 1, {}, {}, eps);
    return scaled_and_shifted(reshape(rows, x.shape()), weight, bias);
  }
  const Tensor w = tensor_or_none(weight), b = tensor_or_none(bias);
  if (x.numel() == 0) return x;
  if (x.dim() != 2 || !can_fuse(x.shape(), x.dtype()))
    return detail::layer_norm(x.tensor(), w, b, eps);
  return Value(
      Node{x.shape(),
           x.dtype(),
           Kind::Norm,
           {x},
           [=](std::vector<Tensor>& in) { return detail::layer_norm(in[0], w, b, eps); },
           [=](const std::vector<Message>& in) { return detail::layer_norm(in[0], w, b, eps); }});
}

Value rms_norm(const Value& x, int64_t dims, const Value& weight, double eps) {
  const Value wide = cast(x, accumulator_of(x.dtype()));
  const Value mean_square = reduce(wide * wide, Reduction::Mean, last_dims(x, dims), true);
  const Value scale = elementwise(mean_square, [=](const auto& v) { return rsqrt(v + eps); });
  return scaled_and_shifted(x * scale, weight, {});
}

Value batch_norm(const Value& x, const Moments& moments, const Value& weight, const Value& bias,
                 double eps) {
  const Value scale =
      scaled_and_shifted(rsqrt(upcast(moments.variance.tensor()) + eps), weight, {});
  return scale_channels(x - along_channels(moments.mean, x), scale, bias);
}

Value scale_channels(const Value& x, const Value& weight, const Value& bias) {
  return scaled_and_shifted(x, along_channels(weight, x), along_channels(bias, x));
}

Value instance_norm(const Value& x, const Value& weight, const Value& bias, double eps) {
  return scale_channels(layer_norm(x, x.dim() - 2, {}, {}, eps), weight, bias);
}

Value prelu(const Value& x, const Value& slope) {
  const Value positive = elementwise(x, [](const auto& v) { return relu(v); });
  return positive + slope * (x - positive);
}

std::vector<int> wrapped_dims(const Value& x, const std::vector<int64_t>& dims) {
  std::vector<int> wrapped;
  wrapped.reserve(dims.size());
  for (const int64_t dim : dims) wrapped.push_back(x.wrap(dim));
  return wrapped;
}

Value reduce(const Value& x, Reduction reduction, std::vector<int64_t> dims, bool keepdim) {
  if (x.dim() == 0) return reshape(reduce(reshape(x, {1}), reduction, {}, false), {});
  const std::vector<int> over = wrapped_dims(x, dims.empty() ? first_integers(x.dim()) : dims);
  Shape shape;
  for (int d = 0; d < x.dim(); ++d) {
    const bool is_reduced = std::ranges::count(over, d) > 0;
    if (!is_reduced || keepdim) shape.push_back(is_reduced ? 1 : x.size(d));
  }
  if (reduction <= Reduction::Mean && x.dim() > 1 && over == std::vector{x.dim() - 1} &&
      can_fuse(x.shape(), x.dtype()))
    return reduced_features(x, reduction == Reduction::Mean, shape);
  const Tensor values = x.in_place();
  const auto wide = [&] { return values.to(accumulator_of(values.dtype())); };
  if (reduction == Reduction::Sum) return sum(wide(), over, keepdim);
  if (reduction == Reduction::Prod) return prod(wide(), over, keepdim);
  if (reduction == Reduction::Mean) return mean(upcast(values), over, keepdim);
  const bool is_max = reduction == Reduction::Max;
  if (x.numel() == 0) return Value::filled(shape, extreme_of(x.dtype(), is_max), x.dtype());
  return is_max ? amax(values, over, keepdim) : amin(values, over, keepdim);
}

Value vector_norm(const Value& x, double order, const std::vector<int64_t>& dims, bool keepdim) {
  if (order == 2 && x.dim() > 1 && wrapped_dims(x, dims) == std::vector{x.dim() - 1} &&
      can_fuse(x.shape(), x.dtype())) {
    const Value lengths(
        Node{{x.shape().begin(), x.shape().end() - 1},
             accumulator_of(x.dtype()),
             Kind::Other,
             {x},
             [](std::vector<Tensor>& in) { return linalg::vector_norm(upcast(in[0]), 2, -1); },
             [](const std::vector<Message>& in) { return gnn::vector_norm(in[0]); }});
    return keepdim ? unsqueeze(lengths, -1) : lengths;
  }
  return linalg::vector_norm(upcast(x.tensor()), order, wrapped_dims(x, dims), keepdim);
}

}  // namespace gnn::importer
