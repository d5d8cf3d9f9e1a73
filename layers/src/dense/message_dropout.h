#pragma once

#include <gnn/layers/message.h>
#include <gnn/ops/random.h>

namespace gnn::detail {

/// Stores the message only if something is dropped.
inline Message dropout_of_message(const Message& x, double p, bool training) {
  return training && p > 0 ? Message(dropout(Tensor(x), p)) : x;
}

}  // namespace gnn::detail
