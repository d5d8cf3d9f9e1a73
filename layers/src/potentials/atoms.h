#pragma once

#include <gnn/potentials/potential.h>

namespace gnn::detail {

/// An offset is kept as a sum of this many fp32 numbers. They hold all bits of a double, and no
/// cast of the model and no file of fp32 weights rounds them.
inline constexpr int64_t kOffsetTerms = 3;

/// Checks the shapes and the device of `z`, `batch` and `cell`.
void require_atoms(const Atoms& atoms, Device device);
void require_positions(const Atoms& atoms);

}  // namespace gnn::detail
