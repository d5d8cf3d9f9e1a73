#pragma once

#include <gnn/data/hetero_data.h>

namespace gnn::detail {

/// A vector of `count` times, checked, as int64 or float64. Undefined stays so.
Tensor checked_times(std::string_view op, std::string_view name, const Tensor& times, int64_t count,
                     Device device);

/// The attribute of this name as checked_times gives it, or undefined.
Tensor times_of(std::string_view op, const Data& store, Owner owner, const std::string& name,
                int64_t count, Device device);

/// Throws if this relation has no edge times and is the reverse of one that has, whose future it
/// would show.
void require_times_like_reverse(std::string_view op, const HeteroData& data, const EdgeType& type,
                                const std::string& name);

/// The later of two times, element by element. Either may be undefined.
Tensor later_of(const Tensor& a, const Tensor& b);

}  // namespace gnn::detail
