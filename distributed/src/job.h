#pragma once

// How ranks stay in step. Whatever they do together begins with a handshake, in which each rank
// tells all others what it is about to do. If those differ, all throw, where MPI alone would hang.
// While a rank waits in a handshake, it answers the ranks that still ask for its rows of a sharded
// table, so ranks may read tables as often or as seldom as they like.

#include <functional>
#include <map>
#include <optional>
#include <thread>

#include "distributed/src/collectives.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn::detail {

enum class Handshake : int64_t {
  ReadRows,
  Statistics,
  AllReduce,
  AllGather,
  Exchange,
  Broadcast,
  Barrier,
  ChangeTable,
  Step,
  Update,
  Checkpoint,
  End,
};

/// The same number on ranks that agree in `shape` and in `seed`.
int64_t fingerprint(const Shape& shape, int64_t seed);

class Job final : public Communicator {
 public:
  /// Gives this rank's rows with these ids, contiguous and on the host.
  using RowServer = std::function<Tensor(const Tensor& ids)>;
  /// Starts NCCL, on the first call that needs it. Null sends a GPU's memory through the host.
  using DeviceStarter = std::function<std::unique_ptr<Collectives>(Device)>;

  Job(int rank, int size, std::unique_ptr<HostCollectives> host, DeviceStarter start_device);

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int64_t bytes_sent() const override { return bytes_sent_; }
  bool has_others() const override { return size_ > 1 && std::this_thread::get_id() == thread_; }

  Tensor all_reduce(const Tensor& values) override;
  Tensor all_gather(const Tensor& rows) override;
  Tensor broadcast(const Tensor& values, int root) override;
  void barrier() override { handshake(Handshake::Barrier); }
  Exchange start_exchange(const Tensor& rows, const std::vector<int64_t>& send_counts) override;
  Gathered gather_from_present(const Tensor& values, int64_t count) override;
  std::unique_ptr<TableShard> shard_table(const Tensor& rows, int64_t whole_rows) override;
  void wait_for_readers() override { handshake(Handshake::ChangeTable); }

  /// Waits for all ranks, and returns each one's `count`. Throws on all of them unless they agree
  /// in `kind` and `subject`.
  std::vector<int64_t> handshake(Handshake kind, int64_t subject = 0, int64_t count = 0);

  /// A handshake. The table is served until a later one at which nobody else holds `server`.
  int64_t add_table(int64_t subject, std::shared_ptr<RowServer> server);
  /// Fills rows[r] with rank r's answer to ids[r]. The other ranks need not do the same.
  void read_rows(int64_t table, const std::vector<Tensor>& ids, const std::vector<Tensor>& rows);

  /// Ends a step's backward pass: stays out of the others' gathers, if the step has had any.
  void wait_out_gathers();
  bool has_seen_gathers() const { return has_seen_gathers_; }

  // These follow a handshake, on contiguous tensors.
  void start_all_reduce(const Tensor& values);
  void finish_all_reduces();
  void all_reduce_in_place(const Tensor& values);
  /// Sends parts[r] to rank r, and returns the rows that came, in the ranks' order, on the host.
  Tensor all_to_all(const std::vector<Tensor>& parts);

  /// Runs what follows a handshake. If it throws, the ranks can no longer be brought into step.
  void without_failing(const std::function<void()>& work);
  bool is_broken() const { return is_broken_; }

 private:
  struct Announcement {
    Handshake kind;
    int64_t subject, count;
  };

  /// A handshake that tells each rank a count of its own.
  std::vector<int64_t> handshake_each(Handshake kind, int64_t subject,
                                      const std::vector<int64_t>& own_counts);
  std::vector<Announcement> round(std::vector<Announcement> announced,
                                  const std::vector<Tensor>& ids, const std::vector<Tensor>& rows);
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

/// Throws outside a ProcessGroup.
inline Job& running_job() { return static_cast<Job&>(running_communicator()); }

}  // namespace gnn::detail
