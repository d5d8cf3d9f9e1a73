// Stands in for NCCL. Alone, a rank's collectives end at once. Among several they never do, as when
// a peer has died, unless the ranks are peers.

#include <nccl.h>

#include <cstring>

#include "tests/emulator/driver.h"
#include "tests/emulator/peers.h"

using namespace emulator;

struct ncclComm {
  int device, size;
  /// Null if the other ranks are dead.
  std::shared_ptr<Peers> peers;
  int polls = 0;
  std::shared_ptr<bool> is_aborted = std::make_shared<bool>(false);
};

namespace {

using Array = std::span<char>;

struct Message {
  int peer;
  Array array;
};

/// The calls between ncclGroupStart and ncclGroupEnd, which are one launch.
struct Group {
  ncclComm_t ranks = nullptr;
  cudaStream_t stream = nullptr;
  std::vector<Message> sends = {}, receives = {};
};

thread_local std::optional<Group> open_group;

Array device_array(const void* first, size_t count, ncclDataType_t type) {
  const size_t element = type == ncclUint8 ? 1 : type == ncclInt64 || type == ncclFloat64 ? 8 : 4;
  if (count == 0) return {};
  require_on_device(first, count * element, "NCCL: the array is not on the device");
  return {Processor::of(Processor::owner_of(first)).window_on(first), count * element};
}

ncclResult_t start(const char* name, ncclComm_t ranks, cudaStream_t handle,
                   std::function<void(Peers&)> work) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  require(stream.device == ranks->device, "NCCL: the stream belongs to another device");
  const auto run = [peers = ranks->peers, work = std::move(work)] {
    if (!peers) return;
    Processor::finish();
    work(*peers);
  };
  const auto is_stuck = [has_dead = ranks->size > 1 && !ranks->peers,
                         is_aborted = ranks->is_aborted] { return has_dead && !*is_aborted; };
  driver->enqueue(stream, {run, Task{.name = name}, is_stuck});
  return ncclSuccess;
}

template <class T>
void sum_of_peers(Peers& peers, int size, Array array) {
  for (int peer = 0; peer < size; ++peer) peers.send(peer, array);
  std::vector<T> total(array.size() / sizeof(T)), terms(total.size());
  for (int peer = 0; peer < size; ++peer) {
    peers.receive(peer, {reinterpret_cast<char*>(terms.data()), array.size()});
    for (size_t i = 0; i < total.size(); ++i) total[i] += terms[i];
  }
  if (!array.empty()) std::memcpy(array.data(), total.data(), array.size());
}

Group& group_on(ncclComm_t ranks, cudaStream_t stream, int peer) {
  if (!open_group) stop("NCCL: outside of a group, a send may wait for its receive for ever");
  require(peer >= 0 && peer < ranks->size, "NCCL: there is no such peer");
  require(
      open_group->ranks == nullptr || (open_group->ranks == ranks && open_group->stream == stream),
      "NCCL: only groups on one communicator and stream are emulated");
  open_group->ranks = ranks;
  open_group->stream = stream;
  return *open_group;
}

}  // namespace

const char* ncclGetErrorString(ncclResult_t) { return "a remote process has ended"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {};
  Peers::new_name().copy(id->internal, sizeof id->internal - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* ranks, int size, ncclUniqueId id, int rank) {
  const bool are_alive = size == 1 || has_peers();
  *ranks = new ncclComm{LockedDriver()->context(), size,
                        are_alive ? std::make_shared<Peers>(id.internal, rank, size) : nullptr};
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t ranks) {
  require(ranks->peers != nullptr, "NCCL: ncclCommDestroy waits for a peer that has died");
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
  *error = !ranks->peers && ++ranks->polls > 3 ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclGroupStart() {
  require(!open_group, "NCCL: nested groups are not emulated");
  open_group = Group();
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (!open_group) stop("NCCL: no group was started");
  const Group group = *open_group;
  open_group.reset();
  if (group.ranks == nullptr) return ncclSuccess;
  return start("ncclSendRecv", group.ranks, group.stream, [group](Peers& peers) {
    for (const auto& [peer, array] : group.sends) peers.send(peer, array);
    for (const auto& [peer, array] : group.receives) peers.receive(peer, array);
  });
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t ranks, cudaStream_t stream) {
  group_on(ranks, stream, peer).sends.push_back({peer, device_array(from, count, type)});
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t ranks,
                      cudaStream_t stream) {
  group_on(ranks, stream, peer).receives.push_back({peer, device_array(to, count, type)});
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type,
                           ncclRedOp_t, ncclComm_t ranks, cudaStream_t stream) {
  require(from == to, "NCCL: only collectives in place are emulated");
  const auto sum = type == ncclFloat32   ? sum_of_peers<float>
                   : type == ncclFloat64 ? sum_of_peers<double>
                   : type == ncclInt32   ? sum_of_peers<int32_t>
                                         : sum_of_peers<int64_t>;
  return start("ncclAllReduce", ranks, stream,
               [sum, size = ranks->size, array = device_array(to, count, type)](Peers& peers) {
                 if (size > 1) sum(peers, size, array);
               });
}

ncclResult_t ncclBroadcast(const void* from, void* to, size_t count, ncclDataType_t type, int root,
                           ncclComm_t ranks, cudaStream_t stream) {
  require(from == to, "NCCL: only collectives in place are emulated");
  return start("ncclBroadcast", ranks, stream,
               [root, size = ranks->size, array = device_array(to, count, type)](Peers& peers) {
                 if (peers.rank() != root) return peers.receive(root, array);
                 for (int peer = 0; peer < size; ++peer) {
                   if (peer != root) peers.send(peer, array);
                 }
               });
}
