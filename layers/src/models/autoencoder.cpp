#include <gnn/layers/checks.h>
#include <gnn/models/autoencoder.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/negative_sampling.h>

namespace gnn::detail {

// The decoder is symmetric, so the reverse of a link is no negative either.
Tensor negatives_for(const EdgeIndex& links) {
  return negative_sampling(links, {.force_undirected = true});
}

Tensor capped_logstd(const Tensor& logstd) {
  constexpr double kLargest = 10;
  return clamp(logstd, std::nullopt, kLargest);
}

Tensor gaussian_sample(const Tensor& mu, const Tensor& logstd) {
  require(mu.shape() == logstd.shape(), "VGAE", "mu and logstd differ in shape: {} and {}", mu,
          logstd);
  return (mu + randn(mu.shape(), mu.device()) * exp(upcast(logstd))).to(mu.dtype());
}

Tensor gaussian_kl(const Tensor& mu, const Tensor& logstd) {
  require(mu.defined() && logstd.defined(), "VGAE",
          "kl_loss needs mu and logstd, or an encode() before it");
  require_channels("VGAE", mu, kAnyChannels);
  require_rows("VGAE", logstd, mu.size(0), mu.size(1));
  const Tensor log_variance = 2 * capped_logstd(upcast(logstd));
  return sum(square(upcast(mu)) + expm1(log_variance) - log_variance) /
         (2 * std::max<int64_t>(1, mu.size(0)));
}

}  // namespace gnn::detail
