#pragma once

#include <gnn/layers/message.h>

#include <optional>
#include <string>

namespace gnn {

/// An activation as a value, for options: `.act = "elu"`, or `.act = {"leaky_relu", 0.2}`.
///
/// The names are "relu", "leaky_relu", "elu", "gelu", "silu" or "swish", "sigmoid", "tanh",
/// "softplus" and "identity". All but softplus fuse into a message.
class Activation {
 public:
  enum class Kind { Identity, Relu, LeakyRelu, Elu, Gelu, Silu, Sigmoid, Tanh, Softplus };

  /// The identity.
  Activation() = default;
  /// `parameter` is leaky_relu's negative slope, elu's alpha or softplus's beta.
  Activation(const std::string& name, std::optional<double> parameter = {});
  Activation(const char* name) : Activation(std::string(name)) {}

  Kind kind() const { return kind_; }
  Tensor operator()(const Tensor& x) const;
  Tensor operator()(Tensor&& x) const;
  Message operator()(const Message& x) const;

 private:
  Kind kind_ = Kind::Identity;
  std::optional<double> parameter_;
};

}  // namespace gnn
