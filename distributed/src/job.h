#pragma once

// How ranks stay in step. Whatever they do together begins with a handshake, in which each says
// what it has come for. A rank that waits there answers those that still ask for its rows of a
// sharded table, so ranks may read tables as often or as seldom as they like.

#include <gnn/ranks/ranks.h>

#include <functional>
#include <map>
#include <optional>
#include <thread>

#include "distributed/src/collectives.h"
#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

enum class Handshake : int64_t {
  ReadRows,
  Statistics,
  AllReduce,
  AllGather,
  Broadcast,
  Barrier,
  ChangeTable,
  Step,
  Update,
  Checkpoint,
  End,
};

/// Rank `rank`'s part of `rows` rows.
RowRange rows_of_rank(int64_t rows, int rank, int ranks);

/// The same number on ranks that agree in `shape` and in `seed`.
int64_t fingerprint(const Shape& shape, int64_t seed);

class Job {
 public:
  /// Gives this rank's rows with these ids, contiguous and on the host.
  using RowServer = std::function<Tensor(const Tensor& ids)>;
  /// Starts NCCL, on the first call that needs it. Null sends a GPU's memory through the host.
  using DeviceStarter = std::function<std::unique_ptr<Collectives>(Device)>;

  Job(int rank, int size, std::unique_ptr<HostCollectives> host, DeviceStarter start_device);

  int rank() const { return rank_; }
  int size() const { return size_; }
  int64_t bytes_sent() const { return bytes_sent_; }

  /// Waits for all ranks, and returns each one's `count`. Throws on all of them unless they agree
  /// in `kind` and `subject`.
  std::vector<int64_t> handshake(Handshake kind, int64_t subject = 0, int64_t count = 0);

  /// A handshake. The table is served until a later one at which nobody else holds `server`.
  int64_t add_table(int64_t subject, std::shared_ptr<RowServer> server);
  /// Fills rows[r] with rank r's answer to ids[r]. The other ranks need not do the same.
  void read_rows(int64_t table, const std::vector<Tensor>& ids, const std::vector<Tensor>& rows);

  /// Whether there are other ranks, and this thread may talk to them.
  bool has_others() const { return size_ > 1 && std::this_thread::get_id() == thread_; }

  struct Gathered {
    Tensor values;  ///< stacked
    std::vector<int64_t> counts;
  };
  /// The contiguous host tensors and the counts of all ranks that make this call now. A rank that
  /// waits at a handshake, as one with no part of a batch does, stays out. A backward pass may call
  /// it.
  Gathered gather_from_present(const Tensor& values, int64_t count);
  /// Ends a step's backward pass: stays out of the others' gathers, if the step has had any.
  void wait_out_gathers();
  bool has_seen_gathers() const { return has_seen_gathers_; }

  // These follow a handshake, on contiguous tensors.
  void start_all_reduce(const Tensor& values);
  void finish_all_reduces();
  void sum(const Tensor& values);
  void broadcast(const Tensor& values, int root);
  /// Sends parts[r] to rank r, and returns the rows that came, in the ranks' order, on the host.
  Tensor all_to_all(const std::vector<Tensor>& parts);

  /// Runs what follows a handshake. If it throws, the ranks can no longer be brought into step.
  void without_failing(const std::function<void()>& work);
  bool is_broken() const { return is_broken_; }

 private:
  struct Note {
    Handshake kind;
    int64_t subject, count;
  };

  std::vector<Note> round(std::vector<Note> notes, const std::vector<Tensor>& ids,
                          const std::vector<Tensor>& rows);
  void exchange(const std::vector<Bytes>& outgoing, const std::vector<Bytes>& incoming);
  template <class Value>
  std::vector<Value> exchange_each(std::vector<Value> outgoing);
  Collectives* device_collectives(Device device);

  int rank_, size_;
  std::unique_ptr<HostCollectives> host_;
  DeviceStarter start_device_;
  std::unique_ptr<Collectives> device_;
  std::optional<Device> gpu_;
  /// Tensors on a GPU, and the copies on the host that are being summed in their place.
  std::vector<std::pair<Tensor, Tensor>> staged_;
  std::vector<Tensor> summing_;
  std::map<int64_t, std::shared_ptr<RowServer>> tables_;
  int64_t tables_added_ = 0;
  int64_t bytes_sent_ = 0;
  bool is_working_ = false, is_broken_ = false, has_seen_gathers_ = false;
  std::thread::id thread_ = std::this_thread::get_id();
};

/// Null outside a ProcessGroup.
Job*& current_job();
/// Throws outside a ProcessGroup.
Job& running_job();

/// A handshake. Returns the key that rank 0 has given.
RandomKey broadcast_key(const RandomKey& key);

/// For a step: the count of the innermost BatchShareGuard, or 1.
int64_t batch_share();

}  // namespace gnn::detail
