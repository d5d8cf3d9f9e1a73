#pragma once

#include <gnn/train/optimizer.h>

namespace gnn {

struct AdamOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// Added to the gradient, times the weight, as in PyTorch's Adam.
  double weight_decay = 0;
};

/// Kingma and Ba's Adam.
class Adam : public FusedOptimizer {
 public:
  /// With no parameters yet, for a Trainer.
  explicit Adam(const AdamOptions& options = {});
  // A template ranks last, which keeps GCC 12 from reading `Adam({.lr = 1})` as a vector's size.
  template <class = void>
  explicit Adam(const std::vector<Parameter>& parameters, const AdamOptions& options = {})
      : Adam(options) {
    add_parameters(parameters);
  }

 private:
  detail::UpdateRule rule() const override;

  AdamOptions options_;
};

struct AdamWOptions {
  double lr = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;
  /// Each step multiplies the weight by 1 - lr weight_decay.
  double weight_decay = 1e-2;
};

/// Loshchilov and Hutter's Adam, whose weight decay stays out of the moments.
class AdamW : public FusedOptimizer {
 public:
  /// With no parameters yet, for a Trainer.
  explicit AdamW(const AdamWOptions& options = {});
  template <class = void>
  explicit AdamW(const std::vector<Parameter>& parameters, const AdamWOptions& options = {})
      : AdamW(options) {
    add_parameters(parameters);
  }

 private:
  detail::UpdateRule rule() const override;

  AdamWOptions options_;
};

}  // namespace gnn
