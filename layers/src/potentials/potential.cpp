// Forces and stress both come from the energy's gradient for the edge vectors.

#include <gnn/backprop/grad.h>
#include <gnn/core/guards.h>
#include <gnn/indexing/gather.h>
#include <gnn/linalg/geometry.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/potentials/potential.h>
#include <gnn/sparse/scatter.h>

#include <numbers>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "layers/src/potentials/atoms.h"
#include "sparse/internal/pattern.h"
#include "sparse/internal/scatter.h"

namespace gnn {
namespace {

using namespace detail;

/// Each edge gets a scrambled number, whose sign turns with its direction. Unlike a sort, their sum
/// costs little in each step of a simulation.
bool has_both_directions(const NeighborList& list) {
  const EdgeIndex& edges = list.edge_index;
  const Tensor sources = edges.source().to(DType::Float64),
               targets = edges.target().to(DType::Float64);
  Tensor along = (targets - sources) * std::numbers::sqrt2;
  if (list.shifts.defined()) {
    const Tensor weights =
        tensor<double>({std::numbers::sqrt3, std::numbers::e, std::numbers::ln2});
    along = along + sum(list.shifts.to(DType::Float64) * weights.to(edges.device()), 1);
  }
  const Tensor scrambled = sin(along) * cos(sources + targets);
  return std::abs(sum(scrambled).item<double>()) < 1e-6;
}

/// One direction of each pair: from the lower number, or between an atom and its own image, the one
/// whose first shift that is not 0 is positive.
NeighborList half_of(const NeighborList& full) {
  const EdgeIndex& edges = full.edge_index;
  Tensor rank = edges.target() - edges.source();
  if (full.shifts.defined()) {
    const Tensor signs = sign(full.shifts);
    for (int axis = 0; axis < 3; ++axis) rank = rank * 2 + signs.select(1, axis);
  }
  const Tensor kept = mask_to_index(rank > 0);
  return {EdgeIndex(SparsePattern(edges.target()[kept], edges.source()[kept], edges.num_targets(),
                                  edges.num_sources())),
          full.shifts.defined() ? full.shifts[kept] : Tensor()};
}

Tensor sum_by_graph(const Tensor& of_atoms, const Atoms& atoms) {
  if (!atoms.batch.defined()) return sum(of_atoms, 0, true);
  return scatter(of_atoms, atoms.batch, {.dim_size = atoms.num_graphs});
}

Tensor stress_of(const Tensor& virial, const Tensor& cell) {
  const Tensor rows = cell.to(virial.dtype()).reshape({cell.numel() / 9, 3, 3});
  const Tensor volume =
      abs(sum(cross(rows.select(1, 0), rows.select(1, 1)) * rows.select(1, 2), 1));
  const Tensor is_flat = volume == 0;
  return virial * where(is_flat, 0, -1 / where(is_flat, 1, volume)).reshape({rows.size(0), 1, 1});
}

}  // namespace

Potential::Potential(double cutoff, int64_t num_layers)
    : cutoff_(cutoff),
      num_layers_(num_layers),
      offsets_(add_statistic("offsets", zeros({kElements, kOffsetTerms}))),
      known_(add_buffer("elements", zeros({kElements}, DType::Bool))),
      scale_(add_statistic("scale", ones({1}))) {
  GNN_CHECK(cutoff > 0 && std::isfinite(cutoff), "Potential",
            "the cutoff must be positive and finite, got {}", cutoff);
  GNN_CHECK(num_layers >= 1, "Potential", "needs at least one layer, got {}", num_layers);
}

bool Potential::records_graph() const { return training() && grad_enabled(); }

PotentialResult Potential::forward(const Atoms& atoms, const PotentialRequest& request) const {
  require_atoms(atoms, scale_.device());
  require_positions(atoms);
  const GradModeGuard recording(records_graph());
  const NeighborOptions space{atoms.batch, atoms.cell, atoms.pbc};
  const NeighborList pairs = half_of(neighbor_list(atoms.pos, cutoff_, space));
  return forward(atoms, pairs.edge_index, edge_vectors(atoms.pos, pairs, space), request,
                 EdgeList::Half);
}

PotentialResult Potential::forward(const Atoms& atoms, const NeighborList& neighbors,
                                   const PotentialRequest& request) const {
  require_atoms(atoms, scale_.device());
  require_positions(atoms);
  GNN_CHECK(neighbors.edge_index.defined(), "Potential", "the NeighborList is undefined");
  const Tensor& shifts = neighbors.shifts;
  const int64_t count = neighbors.edge_index.num_edges();
  GNN_CHECK(
      (!shifts.defined() || (is_integer(shifts.dtype()) && shifts.shape() == Shape{count, 3})),
      "Potential", "the NeighborList needs integer shifts [{}, 3], got {}", count,
      describe(shifts));
  GNN_CHECK(has_both_directions(neighbors), "Potential",
            "a NeighborList must have both directions of each pair; pass any other edges with "
            "their vectors");
  const GradModeGuard recording(records_graph());
  const NeighborList pairs = half_of(neighbors);
  const Tensor vectors = edge_vectors(atoms.pos, pairs, {atoms.batch, atoms.cell, atoms.pbc});
  return forward(atoms, pairs.edge_index, vectors, request, EdgeList::Half);
}

PotentialResult Potential::forward(const Atoms& atoms, const EdgeIndex& edges,
                                   const Tensor& vectors, const PotentialRequest& request,
                                   EdgeList list) const {
  require_atoms(atoms, scale_.device());
  require_floating("Potential", vectors);
  const bool records = records_graph(), differentiates = request.forces || request.stress;
  PotentialResult result;
  Tensor given, gradient;
  {
    const GradModeGuard recording(records || differentiates);
    given = (records ? vectors : vectors.detach()).to(scale_.dtype());
    if (differentiates && !given.requires_grad()) given = given.detach().requires_grad_();
    result.atom_energies = atom_energies(atoms.z, edges, given, list);
    if (differentiates)
      gradient = grad(sum(result.atom_energies), given, {.create_graph = records});
  }
  const GradModeGuard recording(records);
  if (!records) result.atom_energies = result.atom_energies.detach();
  result.energy = sum_by_graph(result.atom_energies, atoms);
  const FullPrecisionGuard exact;
  const auto at_targets = [&](const Tensor& values) {
    return scatter_groups(values, row_groups(edges.adjacency()), Reduce::Sum);
  };
  if (request.forces) {
    result.forces =
        at_targets(gradient) - scatter_groups(gradient, col_groups(edges.adjacency()), Reduce::Sum);
  }
  if (request.stress) {
    const Tensor by_strain =
        sum_by_graph(at_targets(given.unsqueeze(2) * gradient.unsqueeze(1)), atoms);
    result.virial = (by_strain + by_strain.transpose(1, 2)) * -0.5;
    if (atoms.cell.defined()) result.stress = stress_of(result.virial, atoms.cell);
  }
  return result;
}

Tensor Potential::atom_energies(const Tensor& z, const EdgeIndex& edges, const Tensor& vectors,
                                EdgeList list) const {
  require_atoms({.z = z}, scale_.device());
  GNN_CHECK(edges.defined() && edges.num_sources() == z.numel() &&
                edges.num_targets() == z.numel() && edges.device() == z.device(),
            "Potential", "needs edges among the {} atoms, on {}", z.numel(), to_string(z.device()));
  GNN_CHECK(vectors.defined() && vectors.is_floating() &&
                vectors.shape() == (Shape{edges.num_edges(), 3}) && vectors.device() == z.device(),
            "Potential", "needs floating edge vectors [{}, 3] on {}, got {}", edges.num_edges(),
            to_string(z.device()), describe(vectors));
  require_elements(z);
  const Tensor numbers = z.to(DType::Int64), given = vectors.to(scale_.dtype());
  const Tensor learned = list == EdgeList::Full ? network_energies(numbers, edges, given)
                                                : network_energies_of_pairs(numbers, edges, given);
  GNN_CHECK(learned.defined() && learned.shape() == z.shape(), "Potential",
            "network_energies must give [{}], got {}", z.numel(), describe(learned));
  return learned.to(DType::Float64) * scale_ + sum(offsets_.to(DType::Float64), 1)[numbers];
}

Tensor Potential::network_energies_of_pairs(const Tensor& z, const EdgeIndex& pairs,
                                            const Tensor& vectors) const {
  const SparsePattern both(cat({pairs.target(), pairs.source()}),
                           cat({pairs.source(), pairs.target()}), z.numel(), z.numel());
  return network_energies(z, EdgeIndex(both), cat({vectors, -vectors}));
}

void Potential::set_scale(double scale) {
  GNN_CHECK(std::isfinite(scale) && scale > 0, "Potential",
            "the scale must be positive and finite, got {}", scale);
  scale_.fill_(scale);
}

double Potential::scale() const { return scale_.item<double>(); }

}  // namespace gnn
