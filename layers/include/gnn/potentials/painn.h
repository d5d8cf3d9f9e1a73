#pragma once

#include <gnn/layers/embedding.h>
#include <gnn/layers/linear.h>
#include <gnn/potentials/potential.h>

namespace gnn {

/// One kcal/mol in eV.
inline constexpr double kKcalPerMol = 0.04336410424180094;

struct PaiNNOptions {
  int64_t hidden_channels = 128;
  int64_t num_interactions = 3;
  int64_t num_gaussians = 20;
  double cutoff = 5;
};

/// PaiNN (Schütt, Unke and Gastegger 2021), with SchNetPack's layers and names. An atom has scalars
/// q [hidden_channels] and vectors μ [3, hidden_channels], which turn with the molecule. With
/// (a, b, c)ᵢⱼ = mlp(qⱼ) · filter_net(gaussians(dᵢⱼ)) · cosine_cutoff(dᵢⱼ), an interaction is
///
///     qᵢ += Σⱼ aᵢⱼ,    μᵢ += Σⱼ bᵢⱼ r̂ᵢⱼ + cᵢⱼ μⱼ
///
/// and each atom then mixes its q and μ. At the end, εᵢ = outnet(qᵢ).
class PaiNN : public Potential {
 public:
  using Options = PaiNNOptions;
  explicit PaiNN(const Options& options = {});

  /// From the tensors of SchNetPack 2's NeuralNetworkPotential, which give the sizes, the cutoff
  /// and the offsets. Energies are multiplied by `energy_unit`: kKcalPerMol turns kcal/mol into eV.
  /// It is on the CPU, in the type of the weights, in evaluation mode.
  ///
  ///     PaiNN::from_schnetpack(read_state_dict("best_model", DType::Float64))
  static std::unique_ptr<PaiNN> from_schnetpack(const StateDict& state, double energy_unit = 1);

  const Options& options() const { return options_; }

 protected:
  Tensor network_energies(const Tensor& z, const EdgeIndex& edges,
                          const Tensor& vectors) const override;

 private:
  class Interaction;
  class Mixing;

  Options options_;
  const Embedding* embedding_;
  const Linear* filter_net_;
  std::vector<const Interaction*> interactions_;
  std::vector<const Mixing*> mixing_;
  const Linear *hidden_, *output_;
};

}  // namespace gnn
