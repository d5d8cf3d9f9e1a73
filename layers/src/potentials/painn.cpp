#include <gnn/layers/message_passing.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/potentials/basis.h>
#include <gnn/potentials/painn.h>

#include "layers/src/potentials/parts.h"

namespace gnn {

using namespace detail;

namespace {

struct ScalarsAndVectors {
  Tensor q;   ///< [N, width]
  Tensor mu;  ///< [N, 3, width]; undefined while it is all zeros
};

}  // namespace

class PaiNN::Interaction : public MessagePassing {
 public:
  explicit Interaction(int64_t width)
      : first_(adopt("interatomic_context_net.0", glorot_linear(width, width))),
        second_(adopt("interatomic_context_net.1", glorot_linear(width, 3 * width))) {}

  /// `weights` are three matrices, which turn an edge's row of `basis` into its filters.
  ScalarsAndVectors forward(const ScalarsAndVectors& atoms, const EdgeIndex& edges,
                            const Tensor& basis, const Tensor& directions,
                            std::span<const Tensor> weights) const {
    std::vector<Tensor> context = chunk(second_(silu(first_(atoms.q))), 3, 1);
    const std::vector<Tensor> sums =
        propagate_all(edges, [&](const Edges& e) {
          const auto filtered = [&](int i) {
            return linear(e.edge(basis), weights[i]) * e.source(context[i]);
          };
          Message vectors = filtered(1).unsqueeze(0) * e.edge(directions);
          if (atoms.mu.defined()) vectors = vectors + filtered(2).unsqueeze(0) * e.source(atoms.mu);
          return Messages{.aggregated = {filtered(0), vectors}};
        }).aggregated;
    return {atoms.q + sums[0], atoms.mu.defined() ? atoms.mu + sums[1] : sums[1]};
  }

 private:
  const Linear &first_, &second_;
};

class PaiNN::Mixing : public Module {
 public:
  explicit Mixing(int64_t width)
      : first_(adopt("intraatomic_context_net.0", glorot_linear(2 * width, width))),
        second_(adopt("intraatomic_context_net.1", glorot_linear(width, 3 * width))),
        channel_mix_(adopt("mu_channel_mix", glorot_linear(width, 2 * width, false))) {}

  ScalarsAndVectors forward(const ScalarsAndVectors& atoms) const {
    // It keeps the derivatives finite for an atom with no neighbour, whose vectors are 0.
    constexpr double kEpsilon = 1e-8;
    const std::vector<Tensor> mixed = chunk(channel_mix_(atoms.mu), 2, 2);
    const Tensor &v = mixed[0], &w = mixed[1];
    const DType dtype = atoms.q.dtype();
    const Tensor lengths = sqrt(sum(square(upcast(v)), 1) + kEpsilon).to(dtype);
    const std::vector<Tensor> gates =
        chunk(second_(silu(first_(cat({atoms.q, lengths}, 1)))), 3, 1);
    return {atoms.q + gates[0] + gates[2] * sum(v * w, 1).to(dtype),
            atoms.mu + gates[1].unsqueeze(1) * w};
  }

 private:
  const Linear &first_, &second_, &channel_mix_;
};

PaiNN::PaiNN(const Options& options)
    : Potential(options.cutoff, options.num_interactions), options_(options) {
  const int64_t width = options.hidden_channels, count = options.num_interactions;
  require_size("PaiNN", "hidden_channels", width, 2);
  require_size("PaiNN", "num_interactions", count, 1);
  require_size("PaiNN", "num_gaussians", options.num_gaussians, 2);
  embedding_ = &add<Embedding>("embedding", kElements, width);
  filter_net_ = &adopt("filter_net", glorot_linear(options.num_gaussians, 3 * width * count));
  for (int64_t i = 0; i < count; ++i)
    interactions_.push_back(&add<Interaction>(fmt::format("interactions.{}", i), width));
  for (int64_t i = 0; i < count; ++i)
    mixing_.push_back(&add<Mixing>(fmt::format("mixing.{}", i), width));
  hidden_ = &adopt("outnet.0", glorot_linear(width, width / 2));
  output_ = &adopt("outnet.1", glorot_linear(width / 2, 1));
}

Tensor PaiNN::network_energies(const Tensor& z, const EdgeIndex& edges,
                               const Tensor& vectors) const {
  const Tensor distances = lengths_of(vectors), directions = directions_of(vectors, distances);
  // (W g + b) c = [W, b] [g c, c], so the cutoff scales the narrow basis and not the wide filters.
  const Message envelope(cosine_cutoff(distances, cutoff()));
  const Tensor basis =
      concat({gaussian_basis(Message(distances), 0, cutoff(), options_.num_gaussians) * envelope,
              envelope});
  const std::vector<Tensor> weights =
      split(cat({filter_net_->weight, filter_net_->bias.data().unsqueeze(1)}, 1),
            options_.hidden_channels);

  ScalarsAndVectors atoms{embedding_->forward(z), {}};
  for (size_t i = 0; i < interactions_.size(); ++i) {
    atoms = mixing_[i]->forward(interactions_[i]->forward(atoms, edges, basis, directions,
                                                          std::span(weights).subspan(3 * i, 3)));
  }
  return output_->forward(silu(hidden_->forward(atoms.q))).squeeze(1);
}

}  // namespace gnn
