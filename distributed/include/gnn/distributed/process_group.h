#pragma once

#include <gnn/ranks/ranks.h>

namespace gnn {

namespace detail {
class Job;
}

/// Joins the other processes that `mpirun` or `srun` has started, for as long as it lives. In a
/// plain run it does nothing, and MPI is never started. Link gnn::distributed or gnn::gnn.
///
///     int main() {
///       const gnn::ProcessGroup group;  // before any model or loader
///       gnn::NeighborLoader loader(data, {.num_neighbors = {10, 10}, .distributed = true});
///
/// Trainers then average their gradients, tables with row-sparse storage are sharded, the default
/// GPU follows the rank on its host, and the host's cores are shared out. If an exception passes
/// it, the whole job ends when this process does.
class ProcessGroup {
 public:
  ProcessGroup();
  ~ProcessGroup();
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

 private:
  std::unique_ptr<detail::Job> job_;
  int exceptions_;
};

}  // namespace gnn
