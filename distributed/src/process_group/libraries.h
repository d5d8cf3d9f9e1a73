#pragma once

// The calls into MPI and NCCL.

#include "distributed/src/collectives.h"

namespace gnn::detail {

struct Membership {
  int rank, size;
  /// Among the ranks on this host.
  int local_rank, local_size;
  std::unique_ptr<HostCollectives> collectives;
};

/// Starts MPI unless the program has, and then also ends it when the process exits.
Membership join_mpi_job();
/// False once the program has ended MPI itself.
bool is_running_mpi();
/// The process will end the whole job when it exits, and not wait for the others.
void abort_mpi_job_at_exit();

/// Every rank calls it. Null if two ranks have the same GPU, which NCCL refuses.
std::unique_ptr<Collectives> start_nccl(Device gpu, int rank, int size, Collectives& host);

}  // namespace gnn::detail
