#include "pipeline/src/atoms/force_scores.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

namespace gnn::pipeline {
namespace {

double mean_size(const Tensor& values) { return mean(abs(values)).item<double>(); }

}  // namespace

ForceComparison::ForceComparison(const Potential& model, const Structures& structures,
                                 Device device)
    : true_energies(energies_of(structures)),
      true_forces(forces_of(structures)),
      sizes(sizes_of(structures)) {
  std::vector<Tensor> energy_parts, force_parts;
  for (const auto pass : in_passes(structures)) {
    const PotentialResult result = model.forward(atoms_of(pass, device));
    energy_parts.push_back(result.energy.to(Device::cpu()));
    force_parts.push_back(result.forces.to(Device::cpu()).to(DType::Float64));
  }
  energies = cat(energy_parts);
  forces = cat(force_parts);
  std::map<int64_t, double> by_element = model.offsets();
  std::vector<double> sums;
  for (const Structure& one : structures) {
    double& total = sums.emplace_back(0);
    for (const int64_t z : one.z) total += by_element[z];
  }
  offsets = tensor(sums);
}

Metrics ForceComparison::errors(const std::string& part) const {
  return {{part + "_force_mae", mean_size(forces - true_forces)},
          {part + "_energy_mae", mean_size(energies - true_energies)}};
}

Metrics ForceComparison::test_scores() const {
  Metrics scores = errors("test");
  scores["test_force_rmse"] = sqrt(mean(square(forces - true_forces))).item<double>();
  scores["test_energy_mae_per_atom"] = mean_size((energies - true_energies) / sizes);
  scores["baseline_force_mae"] = mean_size(true_forces);
  return scores;
}

std::vector<Parity> ForceComparison::parity(const AtomUnits& units) const {
  const auto per_atom = [&](const Tensor& total) {
    return ((total - offsets) / sizes).to_vector<double>();
  };
  return {{fmt::format("Parity of force components, {}/{}", units.energy, units.length),
           true_forces.to_vector<double>(), forces.to_vector<double>()},
          {fmt::format("Parity of energies less the offsets, {} an atom", units.energy),
           per_atom(true_energies), per_atom(energies)}};
}

std::string show_force_scores(const Metrics& scores, const AtomUnits& units) {
  return fmt::format(
      "\nForces are in {0}/{1}; always answering zero gives {2:.4g}"
      "\nEnergy MAE {3:.4g} {0} a frame, and {4:.4g} {0} an atom",
      units.energy, units.length, scores.at("baseline_force_mae"), scores.at("test_energy_mae"),
      scores.at("test_energy_mae_per_atom"));
}

}  // namespace gnn::pipeline
