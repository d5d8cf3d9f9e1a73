#include <gnn/autograd/record.h>
#include <gnn/ops/activations.h>

#include "gnn/src/ops/map.h"

namespace gnn {
namespace {

using namespace detail;

Tensor pass_if_positive(const Tensor& value, const Tensor& gate) {
  return record("relu", map("relu", functor::PassIfPositive(), {value, gate}),
                {{value, [gate = Saved(gate.detach())](const Tensor& grad) {
                    return pass_if_positive(grad, gate.get());
                  }}});
}

}  // namespace

Tensor relu(const Tensor& x) {
  return record("relu", map("relu", functor::Relu(), {x}), {{x, pass_if_positive}});
}

}  // namespace gnn
