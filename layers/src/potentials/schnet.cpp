#include <gnn/layers/message_passing.h>
#include <gnn/layers/pair_messages.h>
#include <gnn/ops/activations.h>
#include <gnn/potentials/basis.h>
#include <gnn/potentials/schnet.h>

#include <numbers>

#include "layers/src/potentials/parts.h"

namespace gnn {

using namespace detail;

namespace {

template <class Values>
Values shifted_softplus(const Values& x) {
  // Softplus cannot overflow, and with no threshold its derivatives take fewer steps.
  return softplus(x, 1, INFINITY) - std::numbers::ln2;
}

}  // namespace

class SchNet::Interaction : public MessagePassing {
 public:
  explicit Interaction(const Options& o)
      : filter1_(adopt("mlp.0", glorot_linear(o.num_gaussians, o.num_filters))),
        filter2_(adopt("mlp.2", glorot_linear(o.num_filters, o.num_filters))),
        lin1_(adopt("conv.lin1", glorot_linear(o.hidden_channels, o.num_filters, false))),
        lin2_(adopt("conv.lin2", glorot_linear(o.num_filters, o.hidden_channels))),
        lin_(adopt("lin", glorot_linear(o.hidden_channels, o.hidden_channels))) {}

  Tensor forward(const Tensor& h, const EdgeIndex& edges, EdgeList list, const Message& basis,
                 const Tensor& envelope) const {
    const Tensor x = lin1_(h);
    const auto filter = [&](const Edges& e) {
      return filter2_(shifted_softplus(filter1_(basis))) * e.edge(envelope);
    };
    const auto one_way = [&](const Edges& e) { return filter(e) * e.source(x); };
    const auto both_ways = [&](const Edges& e) {
      const Message weights = filter(e);
      return PairMessages{weights * e.source(x), weights * e.target(x)};
    };
    const Tensor sums =
        list == EdgeList::Full ? propagate(edges, one_way) : propagate_pairs(edges, both_ways);
    return lin_(shifted_softplus(lin2_(sums)));
  }

 private:
  const Linear &filter1_, &filter2_, &lin1_, &lin2_, &lin_;
};

SchNet::SchNet(const Options& options)
    : Potential(options.cutoff, options.num_interactions), options_(options) {
  const int64_t width = options.hidden_channels;
  require_size("SchNet", "hidden_channels", width, 2);
  require_size("SchNet", "num_filters", options.num_filters, 1);
  require_size("SchNet", "num_interactions", options.num_interactions, 1);
  require_size("SchNet", "num_gaussians", options.num_gaussians, 2);
  embedding_ = &add<Embedding>("embedding", kElements, width);
  for (int64_t i = 0; i < options.num_interactions; ++i)
    interactions_.push_back(&add<Interaction>(fmt::format("interactions.{}", i), options));
  lin1_ = &adopt("lin1", glorot_linear(width, width / 2));
  lin2_ = &adopt("lin2", glorot_linear(width / 2, 1));
}

Tensor SchNet::network_energies(const Tensor& z, const EdgeIndex& edges,
                                const Tensor& vectors) const {
  return energies(z, edges, vectors, EdgeList::Full);
}

Tensor SchNet::network_energies_of_pairs(const Tensor& z, const EdgeIndex& pairs,
                                         const Tensor& vectors) const {
  return energies(z, pairs, vectors, EdgeList::Half);
}

Tensor SchNet::energies(const Tensor& z, const EdgeIndex& edges, const Tensor& vectors,
                        EdgeList list) const {
  const Tensor distances = lengths_of(vectors), envelope = cosine_cutoff(distances, cutoff());
  const Message basis = gaussian_basis(Message(distances), 0, cutoff(), options_.num_gaussians);
  Tensor h = embedding_->forward(z);
  for (const Interaction* interaction : interactions_)
    h += interaction->forward(h, edges, list, basis, envelope);
  return lin2_->forward(shifted_softplus(lin1_->forward(h))).squeeze(1);
}

}  // namespace gnn
