#pragma once

#include <gnn/datasets/partition.h>
#include <gnn/indexing/sort.h>
#include <gnn/io/npy.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <numeric>
#include <random>

#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace gnn::test {

/// Nodes on a ring, with shuffled ids, and edges of up to eight places. One half of the ring has
/// most of the edges and one third the training nodes, so that equal arcs are not balanced.
inline Data local_graph(int64_t nodes, int64_t edges) {
  std::mt19937_64 random(nodes);
  std::vector<int64_t> id_at(nodes), ends(2 * edges), labels(nodes), kinds(nodes);
  std::iota(id_at.begin(), id_at.end(), 0);
  std::ranges::shuffle(id_at, random);
  for (int64_t e = 0; e < edges; ++e) {
    const int64_t place = static_cast<int64_t>(random() % (e % 2 == 0 ? nodes : nodes / 2));
    ends[e] = id_at[(place + 9 * nodes - 8 + random() % 17) % nodes];
    ends[edges + e] = id_at[place];
  }
  for (int64_t place = 0; place < nodes; ++place) {
    labels[id_at[place]] = 3 * place / nodes;
    kinds[id_at[place]] = place < nodes / 3 || place % 4 == 0 ? 0 : 1 + place % 2;
  }
  Cases cases(1);
  const Tensor y = tensor(labels), kind = tensor(kinds);
  return {.x = cases.array({nodes, 4}, 0, 3).to_tensor(DType::Float32, {}) +
               y.unsqueeze(1).to(DType::Float32),
          .edge_index = EdgeIndex(tensor(ends, {2, edges}), nodes),
          .edge_weight = cases.array({edges}, 1, 2).to_tensor(DType::Float32, {}),
          .edge_attr = cases.array({edges, 2}, -1, 1).to_tensor(DType::Float32, {}),
          .y = y,
          .train_mask = kind == 0,
          .val_mask = kind == 1,
          .test_mask = kind == 2};
}

}  // namespace gnn::test

#define GNN_SKIP_WITHOUT_METIS() \
  if (!::gnn::has_metis()) GTEST_SKIP() << "this build has no METIS"
