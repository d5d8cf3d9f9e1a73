#include <gnn/layers/activation.h>
#include <gnn/ops/activations.h>

#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = Activation::Kind;

constexpr Named<Kind> kKinds[] = {{"relu", Kind::Relu},         {"leaky_relu", Kind::LeakyRelu},
                                  {"elu", Kind::Elu},           {"gelu", Kind::Gelu},
                                  {"silu", Kind::Silu},         {"swish", Kind::Silu},
                                  {"sigmoid", Kind::Sigmoid},   {"tanh", Kind::Tanh},
                                  {"softplus", Kind::Softplus}, {"identity", Kind::Identity}};

template <class Value>
Value activated(Kind kind, std::optional<double> parameter, const Value& x) {
  switch (kind) {
    case Kind::Relu: return relu(x);
    case Kind::LeakyRelu: return leaky_relu(x, parameter.value_or(0.01));
    case Kind::Elu: return elu(x, parameter.value_or(1));
    case Kind::Gelu: return gelu(x);
    case Kind::Silu: return silu(x);
    case Kind::Sigmoid: return sigmoid(x);
    case Kind::Tanh: return tanh(x);
    case Kind::Softplus: return softplus(x, parameter.value_or(1));
    default: return x;
  }
}

}  // namespace

Activation::Activation(const std::string& name, std::optional<double> parameter)
    : kind_(choose("Activation", "activation", name, kKinds)), parameter_(parameter) {
  if (!parameter) return;
  GNN_CHECK(kind_ == Kind::LeakyRelu || kind_ == Kind::Elu || kind_ == Kind::Softplus, "Activation",
            "{} takes no parameter", name);
  GNN_CHECK(std::isfinite(*parameter), "Activation", "{}'s parameter must be finite, got {}", name,
            *parameter);
  GNN_CHECK(kind_ != Kind::Softplus || *parameter != 0, "Activation",
            "softplus's beta must not be 0");
}

Tensor Activation::operator()(const Tensor& x) const { return activated(kind_, parameter_, x); }
Tensor Activation::operator()(Tensor&& x) const {
  return kind_ == Kind::Relu ? relu(std::move(x)) : activated(kind_, parameter_, x);
}
Message Activation::operator()(const Message& x) const { return activated(kind_, parameter_, x); }

}  // namespace gnn
