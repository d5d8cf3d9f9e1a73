#pragma once

#include "distributed/src/collectives.h"

namespace gnn::test {

/// The host's side of a job in which no other rank adds anything.
struct NoPeers : detail::Collectives {
  void start_all_reduce(const Tensor&) override {}
  void finish_all_reduces() override {}
  void broadcast(const Tensor&, int) override {}
  std::unique_ptr<detail::Transfer> start_exchange(const std::vector<detail::Bytes>&,
                                                   const std::vector<detail::Bytes>&) override {
    return nullptr;
  }
};

}  // namespace gnn::test
