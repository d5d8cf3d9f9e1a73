#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gnn::lammps {

/// A rank's atoms: its own ones first, and then its ghosts, which are periodic images or copies of
/// other ranks' atoms.
struct RankAtoms {
  int64_t num_own;
  /// Three numbers for each atom.
  std::span<const double> pos;
  /// From 1.
  std::span<const int> types;
};

/// The part of the system that decides the energies of a rank's own atoms. All images of one atom
/// are one node, so a small cell costs no more than its atoms.
struct LocalGraph {
  /// For each node, one of its images and its atomic number. The own atoms come first.
  std::vector<int64_t> atoms, z;
  int64_t num_own = 0;
  /// Nodes, sorted by target.
  std::vector<int64_t> sources, targets;
  /// Three numbers for each edge, from its target to its source.
  std::vector<double> vectors;
};

/// What a model asks of its graph.
struct GraphShape {
  /// In ångströms.
  double cutoff;
  /// How many edges to follow from the own atoms.
  int64_t hops;
  /// Whether each pair is listed in one direction alone.
  bool is_half;
};

/// The pairs that may come within the cutoff before LAMMPS next makes its ghosts.
class CandidatePairs {
 public:
  /// `tags` tell which atoms are images of each other. Ghosts need neighbours only if some belong
  /// to other ranks.
  void search(const RankAtoms& atoms, std::span<const int64_t> tags, double reach,
              bool includes_ghosts);

  /// A type whose atomic number is negative is left out.
  LocalGraph graph(const RankAtoms& atoms, std::span<const int64_t> z_of_type,
                   const GraphShape& shape) const;

 private:
  /// For each atom, the first with its tag.
  std::vector<int64_t> first_image_;
  /// In CSR form.
  std::vector<int64_t> starts_, neighbors_;
};

}  // namespace gnn::lammps
