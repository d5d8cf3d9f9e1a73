#pragma once

#include <gnn/data/transform.h>

#include <optional>

namespace gnn {

/// With A[i, j] the weight of the edge i -> j, and T the transition matrix made from it.
struct GDCOptions {
  struct Diffusion {
    /// "ppr": alpha (I - (1 - alpha) T)^-1. "heat": exp(t (T - I)). "coeff": Σ coeffs[k] T^k.
    std::string method = "ppr";
    double alpha = 0.15;
    double t = 5;
    std::vector<double> coeffs = {};
    /// Unless `exact`: a walk's share is off by at most this times the degree of its end.
    double eps = 1e-4;
  };
  struct Sparsification {
    /// "threshold" keeps the entries of at least `eps`, or without that about `avg_degree` for each
    /// node. "topk" keeps `k` in each column (`dim` 0) or row (1).
    std::string method = "threshold";
    std::optional<double> eps = {};
    int64_t avg_degree = 64;
    int64_t k = 64;
    int dim = 0;
  };

  /// Of a loop that each node gets first; 0 adds none.
  double self_loop_weight = 1;
  /// "sym", "col", "row" or "none": what makes T from A, and what the result is normalised by.
  std::string normalization_in = "sym", normalization_out = "col";
  Diffusion diffusion = {};
  Sparsification sparsification = {};
  /// Works on a dense matrix, of up to 16,384 nodes. Otherwise it approximates "ppr" from each node
  /// outwards, in a graph of any size that is undirected and has no weights.
  bool exact = true;
};

/// Replaces the edges by the largest entries of a diffusion, and leaves out entries that are 0. It
/// reads `edge_weight`, or an `edge_attr` of the shape [E], and sets both to the new weights. From
/// Gasteiger et al., "Diffusion Improves Graph Learning" (2019).
struct GDC : Transform {
  explicit GDC(const GDCOptions& options = {});
};

}  // namespace gnn
