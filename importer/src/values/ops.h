#pragma once

// The ops on values that ATen's and ONNX's are written with. Types promote as in PyTorch.

#include "importer/src/values/value.h"

namespace gnn::importer {

// arithmetic.cpp

DType result_type(const Value& a, const Value& b);
Value cast(const Value& x, DType dtype);
/// To the type of `other`. If that is half only because the model is, fp32 stands for it too.
Value cast_like(const Value& x, const Value& other);
/// `x`, or for integers and masks their values in the default floating type.
Value as_floating(const Value& x);
Value detach(const Value& x);

Value power(const Value& base, const Value& exponent);
/// The quotient rounded toward zero, and its remainder.
Value truncated_quotient(const Value& a, const Value& b);
Value truncated_remainder(const Value& a, const Value& b);

using TensorFunction = Tensor (*)(const Operand&, const Operand&);
/// At once, on the two in their common type.
Value combine(const Value& a, const Value& b, TensorFunction function);
Value choose(const Value& condition, const Value& a, const Value& b);
/// Each bound may be undefined.
Value clamp(const Value& x, const Value& min, const Value& max);

/// Whether a value of this shape and type may be part of a message.
bool can_fuse(const Shape& shape, DType dtype);

/// `function` takes a floating Tensor or a Message.
template <class Function>
Value elementwise(const Value& x, const Function& function, Kind kind = Kind::Other) {
  const Value input = as_floating(x);
  if (!can_fuse(input.shape(), input.dtype())) return Tensor(function(input.in_place()));
  return Value(Node{input.shape(),
                    input.dtype(),
                    kind,
                    {input},
                    [=](std::vector<Tensor>& in) { return function(std::move(in[0])); },
                    [=](const std::vector<Message>& in) { return function(in[0]); }});
}

// shapes.cpp

/// One size may be -1.
Value reshape(const Value& x, Shape shape);
Value unsqueeze(const Value& x, int64_t dim);
/// Drops those of `dims` whose size is 1.
Value squeeze(const Value& x, const std::vector<int64_t>& dims);
Value permute(const Value& x, const std::vector<int64_t>& dims);
Value transpose(const Value& x, int64_t dim0, int64_t dim1);
Shape broadcast(const Shape& a, const Shape& b);
Value expand(const Value& x, const Shape& shape);
Value tile(const Value& x, std::vector<int64_t> repeats);
/// With Python's rules for the bounds. The step may be negative.
Value slice(const Value& x, int64_t dim, int64_t begin, int64_t end, int64_t step = 1);
Value select(const Value& x, int64_t dim, int64_t position);
Values split(const Value& x, int64_t dim, const std::vector<int64_t>& sizes);
/// Parts of `size`, of which the last may be shorter.
Values split_evenly(const Value& x, int64_t dim, int64_t size);
Values unbind(const Value& x, int64_t dim);
Value concatenate(const Values& parts, int64_t dim);
Value stack(Values parts, int64_t dim);
Value range(const Value& start, const Value& end, const Value& step, DType dtype);
/// 0 to count - 1.
std::vector<int64_t> first_integers(int64_t count);

// indexing.cpp. Where an index `wraps`, its negative values count from the end.

/// The dimension `dim` of `x` gives way to those of `index`.
Value take(const Value& x, int64_t dim, const Value& index, bool wraps);
/// As torch.gather.
Value take_elements(const Value& x, int64_t dim, const Value& index, bool wraps);
/// x[indices], with NumPy's rules. An undefined index stands for a colon.
Value subscript(const Value& x, const Values& indices);

struct Scattering {
  Reduction reduction = Reduction::Replace;
  /// Whether the base takes part where a value arrives.
  bool includes_base = true;
  bool wraps = false;
};
/// Slice i of `source` along `dim` goes to slice index[i] of `base`. Of several that replace one,
/// the last stays.
Value scatter_slices(const Value& base, int64_t dim, const Value& index, const Value& source,
                     const Scattering& how);
/// As torch.scatter_reduce.
Value scatter_elements(const Value& base, int64_t dim, const Value& index, const Value& source,
                       const Scattering& how);
/// x[indices] = values.
Value put(const Value& x, const Values& indices, const Value& values, Reduction reduction);

// dense.cpp

/// `bias` may be undefined.
Value linear(const Value& x, const Value& weight, const Value& bias);
Value matmul(const Value& a, const Value& b);
Value einsum(const std::string& equation, const Values& operands);
/// Over the last `dims` dimensions. `weight` and `bias` may be undefined.
Value layer_norm(const Value& x, int64_t dims, const Value& weight, const Value& bias, double eps);
Value rms_norm(const Value& x, int64_t dims, const Value& weight, double eps);
struct Moments {
  Value mean, variance;
};
/// By the given moments of each channel, which is dimension 1.
Value batch_norm(const Value& x, const Moments& moments, const Value& weight, const Value& bias,
                 double eps);
/// Channels lie along dimension 1. `weight` and `bias` may be undefined.
Value scale_channels(const Value& x, const Value& weight, const Value& bias);
/// By each channel's own moments in each sample.
Value instance_norm(const Value& x, const Value& weight, const Value& bias, double eps);
Value prelu(const Value& x, const Value& slope);

/// No `dims` stands for all. A maximum of nothing is the lowest value of its type.
Value reduce(const Value& x, Reduction reduction, std::vector<int64_t> dims, bool keepdim);
Value vector_norm(const Value& x, double order, const std::vector<int64_t>& dims, bool keepdim);
std::vector<int> wrapped_dims(const Value& x, const std::vector<int64_t>& dims);

// patterns.cpp. Each gives an undefined value unless its arguments have that form.

/// a / b, where that is a softmax over edges or a LayerNorm, as exporters write them out.
Value recognize_quotient(const Value& a, const Value& b);
/// What a scatter of maxima or minima leaves of `base`, if another scatter has just marked the
/// places that it will reach. That is how ONNX says that the base takes no part.
Value unmarked_base(const Value& base, const Tensor& index, Reduction reduction);

}  // namespace gnn::importer
