#pragma once

// What a checkpoint says of an interatomic potential. See docs/molecular-dynamics.md.

#include <gnn/potentials/potential.h>

#include <filesystem>

namespace gnn {

/// The units of a potential and of its data. Letter case does not count.
struct AtomUnits {
  /// "eV", "meV", "kcal/mol", "kJ/mol", "Hartree" or "Ry".
  std::string energy = "eV";
  /// "Angstrom", "nm" or "Bohr".
  std::string length = "Angstrom";

  // These throw for any other name.

  double energy_in_ev() const;
  double length_in_angstrom() const;
  /// With the names spelled as above.
  AtomUnits canonical() const;
};

/// All that is needed to build a potential again, and to read its numbers.
struct PotentialSpec {
  /// "painn" or "schnet".
  std::string model = "painn";
  int64_t hidden = 64;
  int64_t layers = 3;
  int64_t gaussians = 20;
  double cutoff = 5;
  AtomUnits units = {};
};

/// With fresh weights, on the CPU.
std::unique_ptr<Potential> make_potential(const PotentialSpec& spec);

/// Saves a model that was trained elsewhere, for a Predictor, `gnn predict` and LAMMPS. Throws if
/// `spec` does not describe it.
void save_potential(const std::filesystem::path& path, const Potential& model,
                    const PotentialSpec& spec);

/// Whether it is a file of save_potential, or of `gnn train` on atoms.
bool is_potential_file(const std::filesystem::path& path);

}  // namespace gnn
