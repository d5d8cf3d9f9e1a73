#include <gnn/train/adam.h>

#include "gnn/src/backend/dispatch.h"
#include "gnn/src/base/check.h"
#include "train/src/adam_kernel.h"

namespace gnn {

Adam::Adam(const AdamOptions& options) : Optimizer(options.lr, 2), options_(options) {
  for (const double beta : {options.beta1, options.beta2}) {
    GNN_CHECK(beta >= 0 && beta < 1, "Adam", "the beta {} is outside [0, 1)", beta);
  }
  GNN_CHECK(options.eps >= 0 && options.weight_decay >= 0, "Adam",
            "eps and weight_decay must not be negative, got {} and {}", options.eps,
            options.weight_decay);
}

void Adam::apply(Device device, const detail::ParameterBatch& batch,
                 const detail::StepControl& control) const {
  detail::run(device, detail::AdamKernel{batch, control, options_.beta1, options_.beta2,
                                         static_cast<float>(options_.eps),
                                         static_cast<float>(options_.weight_decay)});
}

}  // namespace gnn
