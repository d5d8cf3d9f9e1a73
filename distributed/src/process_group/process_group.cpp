#include <gnn/core/runtime.h>
#include <gnn/distributed/process_group.h>

#include "distributed/src/job.h"
#include "distributed/src/process_group/libraries.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/core/default_gpu.h"

namespace gnn {

using namespace detail;

namespace {

constexpr bool kMpiBuilt = GNN_WITH_MPI;
constexpr bool kNcclBuilt = GNN_WITH_NCCL;

bool should_join() {
  if (const char* wish = std::getenv("GNN_JOIN_RANKS")) return wish != std::string_view("0");
  // A task may start MPI only once, so a lone one, such as a job's script, should not.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(name)) return size != std::string_view("1");
  }
  const char* slurm_tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return std::getenv("PMIX_RANK") != nullptr &&
         (slurm_tasks == nullptr || slurm_tasks != std::string_view("1"));
}

void share_host(const Membership& member) {
  if (cuda_device_count() > 0) default_gpu() = member.local_rank % cuda_device_count();
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  // A rank that is bound to cores has only those already.
  const auto share = static_cast<int>(std::thread::hardware_concurrency()) / member.local_size;
  set_num_threads(std::clamp(share, 1, num_threads()));
}

std::unique_ptr<Job> job_of(Membership member) {
  share_host(member);
  Job::DeviceStarter start_device = [](Device) { return nullptr; };
  if constexpr (kNcclBuilt) {
    start_device = [rank = member.rank, size = member.size, &host = *member.collectives](
                       Device gpu) { return start_nccl(gpu, rank, size, host); };
  }
  return std::make_unique<Job>(member.rank, member.size, std::move(member.collectives),
                               start_device);
}

bool ends_with_the_others(Job& job) try {
  job.handshake(Handshake::End);
  return true;
} catch (const Error& error) {
  std::fprintf(stderr, "gnn: %s\n", error.what());
  return false;
}

}  // namespace

ProcessGroup::ProcessGroup() : exceptions_(std::uncaught_exceptions()) {
  if (!should_join()) return;
  GNN_CHECK(
      kMpiBuilt, "ProcessGroup",
      "this build has no MPI, so each rank would train alone; install MPI and build again, or "
      "run without mpirun");
  GNN_CHECK(current_communicator() == nullptr, "ProcessGroup", "this process has one already");
  if constexpr (kMpiBuilt) job_ = job_of(join_mpi_job());
  current_communicator() = job_.get();
}

ProcessGroup::~ProcessGroup() {
  if (!job_) return;
  current_communicator() = nullptr;
  if constexpr (kMpiBuilt) {
    if (!is_running_mpi()) return;
  }
  const bool has_failed = std::uncaught_exceptions() > exceptions_ || job_->is_broken();
  if (!has_failed && ends_with_the_others(*job_)) return;
  // Not at once, so that a handler further out can report the cause. Sums may still be under way,
  // so the job is never freed.
  static const Job* const kAbandoned = job_.release();
  static_cast<void>(kAbandoned);
  if constexpr (kMpiBuilt) abort_mpi_job_at_exit();
}

}  // namespace gnn
