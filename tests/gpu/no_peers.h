#pragma once

#include "gnn/src/ranks/collectives.h"

namespace gnn::test {

/// The host's side of a job in which no other rank adds anything.
struct NoPeers : detail::Collectives {
  void start_sum(const Tensor&) override {}
  void finish_sums() override {}
  void broadcast(const Tensor&, int) override {}
};

}  // namespace gnn::test
