#pragma once

// Frames of atoms as plain numbers, and their way into a model in batches.

#include <gnn/datasets/xyz.h>
#include <gnn/potentials/potential.h>

#include <span>

namespace gnn::pipeline {

struct Structure {
  std::vector<int64_t> z;
  std::vector<double> pos, cell;
  std::vector<bool> pbc;
  /// Only read_labelled fills these two.
  double energy = 0;
  std::vector<double> forces = {};
  /// From 1, for errors.
  int64_t frame = 0;

  int64_t size() const { return std::ssize(z); }
  bool is_periodic() const { return pbc[0] || pbc[1] || pbc[2]; }
};

using Structures = std::vector<Structure>;

/// `origin` starts each error, here and below.
Structures structures_of(const std::string& origin, const std::vector<XyzFrame>& frames);
/// Throws if a frame lacks its energy or its forces.
Structures read_labelled(const std::string& path);

/// `offsets` are those of the model.
void require_known_elements(const std::string& origin, const Structures& structures,
                            const std::map<int64_t, double>& offsets);
/// "H, C, O".
std::string symbols_of(const std::map<int64_t, double>& offsets);

Atoms atoms_of(std::span<const Structure> structures, Device device);
/// float64 [structures], [structures] and [atoms, 3].
Tensor sizes_of(std::span<const Structure> structures);
Tensor energies_of(std::span<const Structure> structures);
Tensor forces_of(std::span<const Structure> structures);

/// Runs of frames that are small enough for one pass of a model.
std::vector<std::span<const Structure>> in_passes(const Structures& structures);

/// Follows from the atoms and their positions alone, and is the same on every machine.
uint64_t fingerprint_of(const Structure& structure, uint64_t seed = 0);

struct StructureSplit {
  Structures train, val, test;
};

/// Sets a tenth aside for validation, and with `draws_test` another. The order of the frames does
/// not matter, copies of one stay together, and every element is in training.
StructureSplit split_structures(const std::string& origin, Structures all, uint64_t seed,
                                bool draws_test);

}  // namespace gnn::pipeline
