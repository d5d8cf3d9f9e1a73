#pragma once

#include <gnn/nn/module.h>
#include <gnn/sparse/neighbor_list.h>

#include <map>

namespace gnn {

/// One molecule or crystal, or a batch of them. All tensors but `pbc` are on the model's device.
struct Atoms {
  Tensor z = {};    ///< integers [N]: atomic numbers
  Tensor pos = {};  ///< [N, 3], in fp32 or float64, whatever the model's type
  /// [3, 3] or [graphs, 3, 3], a cell vector in each row. Without it, nothing is periodic.
  Tensor cell = {};
  /// bool [3] or [graphs, 3]: the periodic axes. Without it, all axes of a cell are.
  Tensor pbc = {};
  /// int64 [N], ascending: each atom's graph. Without it there is one.
  Tensor batch = {};
  int64_t num_graphs = 1;
};

/// What an edge stands for.
enum class EdgeList {
  Full,  ///< one direction, from its source to its target
  Half,  ///< both directions, so each pair is listed once. SchNet then does half of the work
};

/// What a potential computes besides the energy.
struct PotentialRequest {
  bool forces = true;
  /// The virial, and if there is a cell the stress.
  bool stress = false;
};

struct PotentialResult {
  Tensor energy;         ///< float64 [graphs]
  Tensor atom_energies;  ///< float64 [N]
  Tensor forces;         ///< [N, 3]: −∂E/∂pos, in fp32, or float64 if the model is
  Tensor virial;         ///< [graphs, 3, 3]: −∂E/∂strain
  /// [graphs, 3, 3]: ∂E/∂strain over the cell's volume, as in ASE. 0 where a cell has no volume.
  Tensor stress;
};

/// The base of interatomic potentials:  E = Σᵢ offset[zᵢ] + scale · εᵢ,  where a network gives εᵢ
/// from the atoms within `num_layers` × `cutoff` of atom i. A new one defines `network_energies`.
///
/// An edge's vector runs from its target to its source: pos[source] + shift · cell − pos[target].
/// Edges longer than the cutoff add nothing, so a neighbour list may have a skin.
class Potential : public Module {
 public:
  double cutoff() const { return cutoff_; }
  /// How many times messages are passed.
  int64_t num_layers() const { return num_layers_; }

  /// Finds the neighbours, and gives energies, forces and stress. They can be differentiated again,
  /// as a loss on forces needs, if the model is in training mode and gradients are on. Otherwise
  /// they hold no graph. An element that the model does not know is an error.
  PotentialResult forward(const Atoms& atoms, const PotentialRequest& request = {}) const;
  /// The same, with what neighbor_list or a VerletList gave for these atoms.
  PotentialResult forward(const Atoms& atoms, const NeighborList& neighbors,
                          const PotentialRequest& request = {}) const;
  /// The same, with the caller's edges and their `vectors` [E, 3]. It does not read `pos` or `pbc`.
  PotentialResult forward(const Atoms& atoms, const EdgeIndex& edges, const Tensor& vectors,
                          const PotentialRequest& request = {},
                          EdgeList list = EdgeList::Full) const;

  /// float64 [N], with the offsets, and with gradients for `vectors` and the parameters.
  Tensor atom_energies(const Tensor& z, const EdgeIndex& edges, const Tensor& vectors,
                       EdgeList list = EdgeList::Full) const;

  /// Sets the offsets by least squares in float64, from one energy for each graph of `atoms`, of
  /// which only `z`, `batch` and `num_graphs` are read. Where the compositions leave them open, as
  /// those of one molecule do, it takes the smallest offsets that fit.
  void fit_offsets(const Atoms& atoms, const Tensor& energies);
  /// Runs the model on `atoms`, and fits what it misses of `energies` into the offsets. Training on
  /// forces alone needs this afterwards, since forces leave the energy's zero open.
  void refit_offsets(const Atoms& atoms, const Tensor& energies);
  /// By atomic number. From then on the model knows these elements and no others. Offsets keep
  /// float64's precision when the model is cast or saved.
  void set_offsets(const std::map<int64_t, double>& offsets);
  /// Of the elements that it knows. Empty before any are set, and the model then takes any element.
  std::map<int64_t, double> offsets() const;

  /// 1 at first. The root mean square of the training forces is a good choice.
  void set_scale(double scale);
  double scale() const;

 protected:
  /// The rows of a table with one for each atomic number, from 0 on.
  static constexpr int64_t kElements = 119;

  Potential(double cutoff, int64_t num_layers);

  /// εᵢ, [N], from z int64 [N] and `vectors` [E, 3], which are fp32, or float64 if the model is.
  virtual Tensor network_energies(const Tensor& z, const EdgeIndex& edges,
                                  const Tensor& vectors) const = 0;
  /// The same from a half list. By default it adds the other directions, and calls the above.
  virtual Tensor network_energies_of_pairs(const Tensor& z, const EdgeIndex& pairs,
                                           const Tensor& vectors) const;

 private:
  void require_elements(const Tensor& z) const;
  bool records_graph() const;

  double cutoff_;
  int64_t num_layers_;
  Tensor& offsets_;
  Tensor& known_;
  Tensor& scale_;
};

}  // namespace gnn
