#pragma once

// The C math library for kernels, under one name for float and double.

#include <cmath>

#include "gnn/internal/backend/scalars.h"

// glibc has vector forms of these, but declares them only under -ffast-math, which would also give
// up infinities and NaN.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__CUDACC__)
#if __GLIBC_PREREQ(2, 35)
#define GNN_VECTOR_FORMS(name, of_float, of_double)                        \
  extern "C" [[gnu::simd("notinbranch")]] float name##f of_float noexcept; \
  extern "C" [[gnu::simd("notinbranch")]] double name of_double noexcept
GNN_VECTOR_FORMS(exp, (float), (double));
GNN_VECTOR_FORMS(expm1, (float), (double));
GNN_VECTOR_FORMS(log, (float), (double));
GNN_VECTOR_FORMS(log1p, (float), (double));
GNN_VECTOR_FORMS(sin, (float), (double));
GNN_VECTOR_FORMS(cos, (float), (double));
GNN_VECTOR_FORMS(tanh, (float), (double));
GNN_VECTOR_FORMS(erf, (float), (double));
GNN_VECTOR_FORMS(erfc, (float), (double));
GNN_VECTOR_FORMS(pow, (float, float), (double, double));
GNN_VECTOR_FORMS(atan2, (float, float), (double, double));
#undef GNN_VECTOR_FORMS
#endif
#endif

namespace gnn::detail::libm {

#define GNN_UNARY(name)                                        \
  GNN_HOST_DEVICE float name(float a) { return ::name##f(a); } \
  GNN_HOST_DEVICE double name(double a) { return ::name(a); }
#define GNN_BINARY(name)                                                   \
  GNN_HOST_DEVICE float name(float a, float b) { return ::name##f(a, b); } \
  GNN_HOST_DEVICE double name(double a, double b) { return ::name(a, b); }

GNN_UNARY(ceil)
GNN_UNARY(cos)
GNN_UNARY(erf)
GNN_UNARY(erfc)
GNN_UNARY(exp)
GNN_UNARY(expm1)
GNN_UNARY(fabs)
GNN_UNARY(floor)
GNN_UNARY(log)
GNN_UNARY(log1p)
GNN_UNARY(rint)
GNN_UNARY(sin)
GNN_UNARY(sqrt)
GNN_UNARY(tanh)
GNN_BINARY(atan2)
GNN_BINARY(fmod)
GNN_BINARY(pow)

#undef GNN_UNARY
#undef GNN_BINARY

}  // namespace gnn::detail::libm
