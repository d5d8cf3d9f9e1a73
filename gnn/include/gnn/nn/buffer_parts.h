#pragma once

#include <gnn/core/tensor.h>

#include <functional>
#include <string>
#include <utility>

namespace gnn {

/// A model's tensors by their dotted names.
using StateDict = std::vector<std::pair<std::string, Tensor>>;

namespace detail {

/// Gives the tensor whose name is the buffer's and then this suffix; undefined if there is none.
using FindPart = std::function<Tensor(const std::string& suffix)>;

/// How a buffer that is no Tensor stands in a StateDict. Each such type specialises it with:
///
///     static StateDict split(const Value&);  // by suffix
///     /// `held` if no part is found. Throws about parts that do not fit, and changes nothing.
///     static Value join(const FindPart&, const Value& held, Device);
///     static void assign(Value& held, const Value& joined);
template <class Value>
struct BufferParts {
  static_assert(sizeof(Value) == 0,
                "a buffer is a Tensor, EdgeIndex, SparseMatrix, SparsePattern or Features");
};

}  // namespace detail
}  // namespace gnn
