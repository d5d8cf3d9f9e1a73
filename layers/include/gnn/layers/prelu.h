#pragma once

#include <gnn/layers/feature_layer.h>

namespace gnn {

struct PReLUOptions {
  double init = 0.25;
};

/// He et al.'s x if it is positive, else weight · x. There is one learned slope, or one for each
/// position along dimension 1.
class PReLU : public FeatureLayer {
 public:
  using Options = PReLUOptions;
  explicit PReLU(int64_t num_parameters = 1, const Options& options = {});

  Tensor forward(const Features& x) const override;
  Message forward_edges(const Message& x) const override;
  bool fuses_on_rows() const override { return is_exactly(this); }

  const Parameter weight;  ///< [num_parameters]
};

}  // namespace gnn
