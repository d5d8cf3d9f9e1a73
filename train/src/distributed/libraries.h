#pragma once

// The calls into MPI and NCCL.

#include "gnn/src/ranks/collectives.h"

namespace gnn::detail {

struct Membership {
  int rank, size;
  /// Among the ranks on this host.
  int local_rank, local_size;
  std::unique_ptr<HostCollectives> collectives;
};

/// Starts MPI unless the program has, and then also ends it when the process exits.
Membership join_mpi_job();
/// The process will end the whole job when it exits, and not wait for the others.
void abort_mpi_job_at_exit();

/// Every rank calls it. `host` must outlive the result.
std::unique_ptr<Collectives> start_nccl(Device gpu, int rank, int size, Collectives& host);

}  // namespace gnn::detail
