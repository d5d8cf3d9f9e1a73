#pragma once

#include <gnn/models/link_decoder.h>

namespace gnn {

namespace detail {
Tensor negatives_for(const EdgeIndex& links);
Tensor capped_logstd(const Tensor& logstd);
Tensor gaussian_sample(const Tensor& mu, const Tensor& logstd);
Tensor gaussian_kl(const Tensor& mu, const Tensor& logstd);
}  // namespace detail

/// Kipf and Welling's graph autoencoder, around any module whose `forward` gives z [N, F]. A
/// decoder of your own has InnerProductDecoder's `forward`.
///
///     gnn::GAE model(std::make_shared<Encoder>());
template <class Encoder, class Decoder = InnerProductDecoder>
class GAE : public Module {
 public:
  explicit GAE(const std::shared_ptr<Encoder>& of_nodes,
               const std::shared_ptr<Decoder>& of_pairs = std::make_shared<Decoder>())
      : encoder(adopt("encoder", of_nodes)), decoder(adopt("decoder", of_pairs)) {}

  template <class... Inputs>
  Tensor encode(const Inputs&... inputs) const {
    return encoder.forward(inputs...);
  }
  Tensor decode(const Tensor& z, const NodePairs& pairs, bool sigmoid = true) const {
    return decoder.forward(z, pairs, sigmoid);
  }

  /// link_loss of the two sets of pairs.
  Tensor recon_loss(const Tensor& z, const NodePairs& positives, const NodePairs& negatives) const {
    return link_loss(decode(z, positives, false), decode(z, negatives, false));
  }
  /// Draws as many negatives, none of which is among `positives`.
  Tensor recon_loss(const Tensor& z, const EdgeIndex& positives) const {
    return recon_loss(z, positives, detail::negatives_for(positives));
  }

  Encoder& encoder;
  Decoder& decoder;
};

/// The variational one. The encoder returns a pair, or any struct, of mu and logstd, each [N, F].
template <class Encoder, class Decoder = InnerProductDecoder>
class VGAE : public GAE<Encoder, Decoder> {
 public:
  explicit VGAE(const std::shared_ptr<Encoder>& of_nodes,
                const std::shared_ptr<Decoder>& of_pairs = std::make_shared<Decoder>())
      : GAE<Encoder, Decoder>(of_nodes, of_pairs) {}

  /// A sample in training mode, and else mu.
  Tensor reparametrize(const Tensor& mu, const Tensor& logstd) const {
    return this->training() ? detail::gaussian_sample(mu, logstd) : mu;
  }

  /// It keeps mu and logstd for kl_loss(), and so is for one thread at a time.
  template <class... Inputs>
  Tensor encode(const Inputs&... inputs) {
    const auto [mu, logstd] = this->encoder.forward(inputs...);
    mu_ = mu;
    logstd_ = logstd;
    return reparametrize(mu, detail::capped_logstd(logstd));
  }

  /// The mean over the nodes of the divergence from a standard normal. A logstd counts as at most
  /// 10.
  Tensor kl_loss(const Tensor& mu, const Tensor& logstd) const {
    return detail::gaussian_kl(mu, logstd);
  }
  /// That of the last encode().
  Tensor kl_loss() const { return kl_loss(mu_, logstd_); }

 private:
  Tensor mu_, logstd_;
};

}  // namespace gnn
