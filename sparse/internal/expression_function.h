#pragma once

#include "gnn/internal/ops/map_functors.h"

namespace gnn::detail::expr {

/// The elementwise functions of an expression graph. The derivative of each is made of these again.
using Function =
    std::variant<functor::Copy, functor::Add, functor::Subtract, functor::Multiply, functor::Divide,
                 functor::Power, functor::Exp, functor::Log, functor::Sqrt, functor::Rsqrt,
                 functor::Sin, functor::Cos, functor::Abs, functor::Sign, functor::Less,
                 functor::Where, functor::Relu, functor::PassIfPositive, functor::Leak,
                 functor::Elu, functor::EluGradient, functor::Gelu, functor::GeluGradient,
                 functor::Silu, functor::SiluGradient, functor::Sigmoid, functor::Tanh,
                 functor::SquashGradient, functor::Softplus>;

}  // namespace gnn::detail::expr
