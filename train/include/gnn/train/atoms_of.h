#pragma once

#include <gnn/data/batch.h>
#include <gnn/potentials/potential.h>

namespace gnn {

/// What a Potential takes, from a frame of read_xyz: `pos`, node("z"), and if it has them
/// graph("cell") and graph("pbc").
inline Atoms atoms_of(const Data& frame) {
  const auto of_graph = [&](const char* name) {
    return frame.has(Owner::Graph, name) ? frame.graph(name) : Tensor();
  };
  return {frame.node("z"), frame.pos, of_graph("cell"), of_graph("pbc")};
}

inline Atoms atoms_of(const Batch& frames) {
  Atoms atoms = atoms_of(static_cast<const Data&>(frames));
  atoms.batch = frames.batch;
  atoms.num_graphs = frames.num_graphs();
  return atoms;
}

}  // namespace gnn
