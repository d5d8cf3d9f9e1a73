#pragma once

// Attention's score of a node: for each head, its features' dot product with a learned vector. A
// node that both sends and receives has two, which are taken in one pass.

#include "gnn/internal/backend/grid.h"
#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

struct ScoredNodes {
  const void* x;  ///< [nodes, heads, width]
  DType dtype;
  int64_t nodes, heads, width;
  int vector_count;         ///< 1 or 2
  const float* vectors[2];  ///< [heads, width]; with one, both are the same
};

struct NodeScoresKernel {
  ScoredNodes in;
  float* scores[2];  ///< [nodes, heads]

  void run_cpu() const;
  void run_cuda() const;
};

struct NodeScoresGradientKernel {
  ScoredNodes in;
  const float* grads[2];  ///< of the scores; with one, both are the same
  void* of_x;             ///< the gradient is added to it
  float* of_vectors[2];
  GridScratch scratch;

  void run_cpu() const;
  void run_cuda() const;
};

}  // namespace gnn::detail
