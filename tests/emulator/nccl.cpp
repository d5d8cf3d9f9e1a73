// Stands in for NCCL, with no other rank alive. Alone, a rank's collectives end at once. Among
// several they never do, as when a peer has died.

#include <nccl.h>

#include "tests/emulator/driver.h"

using namespace emulator;

struct ncclComm {
  int device, size;
  int polls = 0;
  std::shared_ptr<bool> is_aborted = std::make_shared<bool>(false);
};

namespace {

ncclResult_t start_collective(const char* name, const void* from, void* to, size_t count,
                              ncclDataType_t type, ncclComm_t ranks, cudaStream_t handle) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  require(stream.device == ranks->device, "NCCL: the stream belongs to another device");
  require(from == to, "NCCL: only collectives in place are emulated");
  const size_t element = type == ncclUint8 ? 1 : type == ncclInt64 || type == ncclFloat64 ? 8 : 4;
  if (count > 0) require_on_device(to, count * element, "NCCL: the array is not on the device");
  const auto is_stuck = [has_peers = ranks->size > 1, is_aborted = ranks->is_aborted] {
    return has_peers && !*is_aborted;
  };
  driver->enqueue(stream, {[] {}, Task{.name = name}, is_stuck});
  return ncclSuccess;
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t) { return "a remote process has ended"; }
ncclResult_t ncclGetUniqueId(ncclUniqueId*) { return ncclSuccess; }

ncclResult_t ncclCommInitRank(ncclComm_t* ranks, int size, ncclUniqueId, int) {
  *ranks = new ncclComm{LockedDriver()->context(), size};
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t ranks) {
  require(ranks->size == 1, "NCCL: ncclCommDestroy waits for a peer that has died");
  delete ranks;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t ranks) {
  *ranks->is_aborted = true;
  delete ranks;
  return ncclSuccess;
}

// It takes a while to notice.
ncclResult_t ncclCommGetAsyncError(ncclComm_t ranks, ncclResult_t* error) {
  *error = ranks->size > 1 && ++ranks->polls > 3 ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t, ncclComm_t ranks, cudaStream_t stream) {
  return start_collective("ncclAllReduce", from, to, count, type, ranks, stream);
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int,
                           ncclComm_t ranks, cudaStream_t stream) {
  return start_collective("ncclBroadcast", from, to, count, type, ranks, stream);
}
