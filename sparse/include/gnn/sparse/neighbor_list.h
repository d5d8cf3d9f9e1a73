#pragma once

// Pairs of atoms within a cutoff, in open or periodic space. See docs/neighbors.md.

#include <gnn/sparse/edge_index.h>

namespace gnn {

/// Which structure each atom belongs to, and each structure's cell.
struct NeighborOptions {
  /// [N], ascending. Pairs are sought within a structure.
  Tensor batch = {};
  /// Floating [3, 3] for all structures, or [B, 3, 3]. Each row is a cell vector. Atoms may lie
  /// outside the cell, and the vector of an axis that is not periodic may be zero.
  Tensor cell = {};
  /// Bool [3] or [B, 3]: which axes are periodic. By default all are, if there is a cell.
  Tensor pbc = {};
};

struct NeighborList {
  /// Sorted by target.
  EdgeIndex edge_index = {};
  /// int32 [E, 3]: the source's image lies at pos[source] + shifts · cell. Undefined if no axis is
  /// periodic.
  Tensor shifts = {};
};

/// Both directions of all pairs of `pos` [N, 3] at a distance below `cutoff`. An atom is not its
/// own neighbour, but its images may be. The work is linear in the atoms and the pairs.
NeighborList neighbor_list(const Tensor& pos, double cutoff, const NeighborOptions& options = {});

/// [E, 3], in the type of `pos`: pos[source] - pos[target] + shifts · cell, which points from each
/// atom to its neighbour. It has derivatives of every order in `pos` and `options.cell`.
Tensor edge_vectors(const Tensor& pos, const NeighborList& list,
                    const NeighborOptions& options = {});

/// Each atom's `k` nearest atoms or images, the nearest first. A pair may have only one direction.
NeighborList knn_list(const Tensor& pos, int64_t k, const NeighborOptions& options = {});

// The same three for two sets in one cell: the sources are rows of `x`, to which `options.batch`
// belongs, and the targets are rows of `y`.

NeighborList neighbor_list(const Tensor& x, const Tensor& y, double cutoff,
                           const NeighborOptions& options = {}, const Tensor& batch_y = {});
NeighborList knn_list(const Tensor& x, const Tensor& y, int64_t k,
                      const NeighborOptions& options = {}, const Tensor& batch_y = {});
Tensor edge_vectors(const Tensor& x, const Tensor& y, const NeighborList& list,
                    const NeighborOptions& options = {});

/// A Verlet list. It searches to `cutoff + skin`, and searches again only when atoms or cells have
/// moved so far that a pair within the cutoff could be missing. Keep one for each thread.
class VerletList {
 public:
  VerletList(double cutoff, double skin);

  /// Every pair below the cutoff, and some up to twice the skin beyond, to which a model's smooth
  /// cutoff gives no weight. Between searches it is the same list, with its sorted forms.
  const NeighborList& update(const Tensor& pos, const NeighborOptions& options = {});

  int64_t num_searches() const { return num_searches_; }

 private:
  bool is_valid_for(const Tensor& pos, const NeighborOptions& options) const;

  double cutoff_, skin_;
  int64_t num_searches_ = 0;
  NeighborList list_;
  /// Copies of what was last searched.
  Tensor pos_;
  NeighborOptions options_;
};

/// The pairs of `list` that are now below `cutoff`, for a model with no smooth cutoff.
NeighborList within_cutoff(const Tensor& pos, const NeighborList& list, double cutoff,
                           const NeighborOptions& options = {});

}  // namespace gnn
