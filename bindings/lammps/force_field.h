#pragma once

// A model in LAMMPS's units. No header of the library shows here, since LAMMPS brings a fmt of its
// own.

#include <map>
#include <memory>
#include <string>

#include "bindings/lammps/local_graph.h"

namespace gnn::lammps {

/// The keywords of `pair_style gnn`, each with its value.
using Keywords = std::map<std::string, std::string>;

/// Throws for a keyword that is unknown, repeated or has no value.
Keywords parse_keywords(std::span<char* const> words);

class ForceField {
 public:
  /// `unit_style` is LAMMPS's, such as "metal".
  ForceField(const std::string& path, const Keywords& keywords, const std::string& unit_style);

  const GraphShape& shape() const { return shape_; }
  /// One line for the log.
  const std::string& description() const { return description_; }
  /// Throws if the model does not know this symbol's element.
  int64_t known_element(const std::string& symbol) const;

  struct Result {
    /// Of the own atoms.
    std::vector<double> energies;
    /// The gradient of their sum for the graph's vectors.
    std::vector<double> gradients;
  };
  Result compute(const LocalGraph& graph, int threads) const;

  /// A model, in its own units.
  struct Model;

 private:
  std::shared_ptr<const Model> model_;
  GraphShape shape_;
  /// One of the model's units, in LAMMPS's.
  double energy_unit_, length_unit_;
  std::string description_;
};

}  // namespace gnn::lammps
