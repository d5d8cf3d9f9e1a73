#pragma once

#include <gnn/pipeline/potential_spec.h>
#include <gnn/train/fit.h>

#include "pipeline/src/atoms/structures.h"
#include "pipeline/src/training/chart.h"

namespace gnn::pipeline {

/// A model's energies and forces beside those of the data. All are float64, on the CPU.
class ForceComparison {
 public:
  /// Runs the model, which must be in evaluation mode.
  ForceComparison(const Potential& model, const Structures& structures, Device device);

  /// "PART_force_mae" for a component, and "PART_energy_mae" for a frame.
  Metrics errors(const std::string& part) const;
  /// The test's errors with further ones, and that of forces of zero.
  Metrics test_scores() const;
  std::vector<Parity> parity(const AtomUnits& units) const;

  Tensor energies, true_energies, forces, true_forces;
  /// For each frame: its atoms, and the sum of their offsets.
  Tensor sizes, offsets;
};

/// The lines that follow the test's force MAE, each with its line end before it.
std::string show_force_scores(const Metrics& scores, const AtomUnits& units);

}  // namespace gnn::pipeline
