#pragma once

#include <gnn/layers/embedding.h>
#include <gnn/layers/linear.h>
#include <gnn/potentials/potential.h>

namespace gnn {

struct SchNetOptions {
  int64_t hidden_channels = 128;
  int64_t num_filters = hidden_channels;
  int64_t num_interactions = 6;
  int64_t num_gaussians = 50;
  double cutoff = 10;
};

/// SchNet (Schütt et al. 2017), with PyG's layers and names. Each interaction is
///
///     hᵢ += lin(ssp(lin2(Σⱼ lin1(hⱼ) · mlp(gaussians(dᵢⱼ)) · cosine_cutoff(dᵢⱼ))))
///
/// for h [N, hidden_channels], where ssp is the shifted softplus. Then εᵢ = lin2(ssp(lin1(hᵢ))).
class SchNet : public Potential {
 public:
  using Options = SchNetOptions;
  explicit SchNet(const Options& options = {});

  /// From the state_dict of PyG's SchNet with its default readout, which gives the sizes, the
  /// cutoff and any `atomref`. It is on the CPU, in the type of the weights, in evaluation mode.
  static std::unique_ptr<SchNet> from_pyg(const StateDict& state);

  const Options& options() const { return options_; }

 protected:
  Tensor network_energies(const Tensor& z, const EdgeIndex& edges,
                          const Tensor& vectors) const override;
  Tensor network_energies_of_pairs(const Tensor& z, const EdgeIndex& pairs,
                                   const Tensor& vectors) const override;

 private:
  class Interaction;

  Tensor energies(const Tensor& z, const EdgeIndex& edges, const Tensor& vectors,
                  EdgeList list) const;

  Options options_;
  const Embedding* embedding_;
  std::vector<const Interaction*> interactions_;
  const Linear *lin1_, *lin2_;
};

}  // namespace gnn
