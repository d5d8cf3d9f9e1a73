#include "bindings/lammps/local_graph.h"

#include <gnn/sparse/nearest.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

namespace gnn::lammps {
namespace {

/// Holds for one of the two opposite vectors between an atom and its image, whatever their
/// rounding.
bool points_back(double x, double y, double z) {
  constexpr double kRounding = 1e-7;
  return (std::abs(x) > kRounding ? x : std::abs(y) > kRounding ? y : z) < 0;
}

}  // namespace

void CandidatePairs::search(const RankAtoms& atoms, std::span<const int64_t> tags, double reach,
                            bool includes_ghosts) {
  const int64_t count = std::ssize(tags);
  std::unordered_map<int64_t, int64_t> first_with_tag(tags.size());
  first_image_.resize(count);
  for (int64_t atom = 0; atom < count; ++atom)
    first_image_[atom] = first_with_tag.try_emplace(tags[atom], atom).first->second;

  const Tensor pos = tensor(std::vector(atoms.pos.begin(), atoms.pos.end()), {count, 3});
  const EdgeIndex pairs =
      radius(pos, includes_ghosts ? pos : pos.slice(0, 0, atoms.num_own), reach);
  neighbors_ = pairs.source().to_vector<int64_t>();
  starts_.assign(count + 1, 0);
  for (const int64_t target : pairs.target().to_vector<int64_t>()) ++starts_[target + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

LocalGraph CandidatePairs::graph(const RankAtoms& atoms, std::span<const int64_t> z_of_type,
                                 const GraphShape& shape) const {
  const double cutoff = shape.cutoff;
  LocalGraph graph;
  const auto z_of = [&](int64_t atom) { return z_of_type[atoms.types[atom] - 1]; };
  std::vector<int64_t> nodes(first_image_.size(), -1);
  // A node keeps the image by which it was first reached. After h hops, that lies within h cutoffs
  // of an own atom, and so has all its neighbours among the ghosts.
  const auto node_of = [&](int64_t atom) {
    int64_t& node = nodes[first_image_[atom]];
    if (node >= 0) return node;
    graph.atoms.push_back(atom);
    graph.z.push_back(z_of(atom));
    return node = std::ssize(graph.atoms) - 1;
  };
  const auto add_edges_into = [&](int64_t node) {
    const int64_t atom = graph.atoms[node];
    const double* from = &atoms.pos[3 * atom];
    for (int64_t pair = starts_[atom]; pair < starts_[atom + 1]; ++pair) {
      const int64_t other = neighbors_[pair];
      const double* to = &atoms.pos[3 * other];
      const double x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
      if (other == atom || z_of(other) < 0 || x * x + y * y + z * z >= cutoff * cutoff) continue;
      const int64_t source = node_of(other);
      if (shape.is_half && (source == node ? points_back(x, y, z) : source < node)) continue;
      graph.sources.push_back(source);
      graph.targets.push_back(node);
      graph.vectors.insert(graph.vectors.end(), {x, y, z});
    }
  };

  for (int64_t atom = 0; atom < atoms.num_own; ++atom) {
    if (z_of(atom) >= 0) node_of(atom);
  }
  graph.num_own = std::ssize(graph.atoms);
  for (int64_t hop = 0, node = 0; hop < shape.hops; ++hop) {
    for (const int64_t end = std::ssize(graph.atoms); node < end; ++node) add_edges_into(node);
  }
  return graph;
}

}  // namespace gnn::lammps
