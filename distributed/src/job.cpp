#include "distributed/src/job.h"

#include <numeric>

#include "gnn/internal/backend/stream.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

const char* activity(Handshake kind) {
  switch (kind) {
    case Handshake::ReadRows: return "reading a sharded table";
    case Handshake::Statistics: return "in a BatchNorm";
    case Handshake::AllReduce: return "in all_reduce";
    case Handshake::AllGather: return "in all_gather";
    case Handshake::Exchange: return "exchanging rows";
    case Handshake::Broadcast: return "in a broadcast";
    case Handshake::Barrier: return "at a barrier";
    case Handshake::ChangeTable: return "making or changing a sharded table";
    case Handshake::Step: return "in a training step";
    case Handshake::Update: return "in an optimizer's update";
    case Handshake::Checkpoint: return "saving or loading a checkpoint";
    case Handshake::End: return "ending";
  }
  return "at an unknown call";
}

std::vector<Bytes> bytes_in_each(const std::vector<Tensor>& tensors, int ranks) {
  std::vector<Bytes> all(ranks);
  std::ranges::transform(tensors, all.begin(), bytes_in);
  return all;
}

int64_t subject_of(const Shape& shape, const Tensor& values) {
  return fingerprint(shape, static_cast<int>(values.dtype()) * 2 + values.device().is_cuda());
}

std::vector<Bytes> bytes_in_pieces(const Tensor& rows, const std::vector<int64_t>& counts) {
  std::vector<Bytes> pieces;
  pieces.reserve(counts.size());
  for (int64_t first = 0; const int64_t count : counts) {
    pieces.push_back(bytes_in(rows.slice(0, first, first + count)));
    first += count;
  }
  return pieces;
}

/// Keeps the memory of an exchange for as long as that is under way.
class RowTransfer final : public Transfer {
 public:
  /// The rows arrive in `arriving`, which is `received` or stands in for it on the host.
  RowTransfer(Job& job, Tensor sent, Tensor arriving, Tensor received,
              std::unique_ptr<Transfer> messages)
      : job_(job),
        sent_(std::move(sent)),
        arriving_(std::move(arriving)),
        received_(std::move(received)),
        messages_(std::move(messages)) {}
  ~RowTransfer() override {
    try {
      if (messages_ && current_communicator() == &job_) messages_->wait();
    } catch (const Error& error) {
      std::fprintf(stderr, "gnn: %s\n", error.what());
    }
  }
  RowTransfer(const RowTransfer&) = delete;
  RowTransfer& operator=(const RowTransfer&) = delete;

  void wait() override {
    running_job().without_failing([&] { std::exchange(messages_, nullptr)->wait(); });
    if (arriving_.device() != received_.device()) received_.copy_(arriving_);
  }

 private:
  Job& job_;
  Tensor sent_, arriving_, received_;
  std::unique_ptr<Transfer> messages_;
};

}  // namespace

Bytes bytes_in(const Tensor& values) {
  if (!values.defined()) return {};
  return {address<std::byte>(values),
          static_cast<size_t>(values.numel() * size_of(values.dtype()))};
}

int64_t fingerprint(const Shape& shape, int64_t seed) {
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = static_cast<uint64_t>(seed) * kPrime + shape.size();
  for (const int64_t size : shape) hash = (hash ^ static_cast<uint64_t>(size)) * kPrime;
  return static_cast<int64_t>(hash);
}

Job::Job(int rank, int size, std::unique_ptr<HostCollectives> host, DeviceStarter start_device)
    : rank_(rank), size_(size), host_(std::move(host)), start_device_(std::move(start_device)) {}

void Job::without_failing(const std::function<void()>& work) {
  GNN_CHECK(std::this_thread::get_id() == thread_, "ranks",
            "only the thread that made the ProcessGroup may talk to other ranks");
  GNN_CHECK(!is_broken_, "ranks", "an earlier error has left the ranks out of step; end the job");
  GNN_CHECK(!is_working_, "ranks",
            "a backward pass may not read a sharded table or wait for other ranks");
  require_eager("talking to other ranks");
  is_working_ = true;
  try {
    work();
  } catch (...) {
    is_broken_ = true;
    throw;
  }
  is_working_ = false;
}

void Job::exchange(const std::vector<Bytes>& outgoing, const std::vector<Bytes>& incoming) {
  for (int r = 0; r < size_; ++r) bytes_sent_ += r == rank_ ? 0 : std::ssize(outgoing[r]);
  host_->exchange(outgoing, incoming);
}

template <class Value>
std::vector<Value> Job::exchange_each(std::vector<Value> outgoing) {
  std::vector<Value> incoming(size_);
  const auto each = [](std::vector<Value>& values) {
    std::vector<Bytes> all;
    all.reserve(values.size());
    for (Value& value : values) all.push_back(std::as_writable_bytes(std::span(&value, 1)));
    return all;
  };
  exchange(each(outgoing), each(incoming));
  return incoming;
}

std::vector<Job::Announcement> Job::round(std::vector<Announcement> announced,
                                          const std::vector<Tensor>& ids,
                                          const std::vector<Tensor>& rows) {
  without_failing([&] {
    announced = exchange_each(std::move(announced));
    has_seen_gathers_ |=
        std::ranges::count(announced, Handshake::Statistics, &Announcement::kind) > 0;
    if (std::ranges::count(announced, Handshake::ReadRows, &Announcement::kind) == 0) return;
    std::vector<Tensor> asked(size_), answers(size_);
    for (int r = 0; r < size_; ++r) {
      if (announced[r].kind == Handshake::ReadRows)
        asked[r] = empty({announced[r].count}, DType::Int64);
    }
    exchange(bytes_in_each(ids, size_), bytes_in_each(asked, size_));
    for (int r = 0; r < size_; ++r) {
      if (bytes_in(asked[r]).empty()) continue;
      GNN_CHECK(tables_.contains(announced[r].subject), "ranks",
                "rank {} reads a sharded table that rank {} has destroyed", r, rank_);
      answers[r] = (*tables_.at(announced[r].subject))(asked[r]);
    }
    exchange(bytes_in_each(answers, size_), bytes_in_each(rows, size_));
  });
  return announced;
}

std::vector<int64_t> Job::handshake(Handshake kind, int64_t subject, int64_t count) {
  return handshake_each(kind, subject, std::vector(size_, count));
}

std::vector<int64_t> Job::handshake_each(Handshake kind, int64_t subject,
                                         const std::vector<int64_t>& own_counts) {
  std::vector<Announcement> own, announced;
  own.reserve(size_);
  for (const int64_t count : own_counts) own.push_back({kind, subject, count});
  do {
    announced = round(own, {}, {});
  } while (std::ranges::any_of(announced, [](const Announcement& each) {
    return each.kind == Handshake::ReadRows || each.kind == Handshake::Statistics;
  }));
  std::vector<int64_t> counts;
  for (int r = 0; r < size_; ++r) {
    // A rank that has ended is gone for good, so nobody may wait for it again.
    is_broken_ |= (announced[r].kind == Handshake::End) != (kind == Handshake::End);
    counts.push_back(announced[r].count);
  }
  for (int r = 1; r < size_; ++r) {
    GNN_CHECK(announced[r].kind == announced[0].kind, "ranks",
              "rank 0 is {}, but rank {} is {}; every rank must make the same calls",
              activity(announced[0].kind), r, activity(announced[r].kind));
    GNN_CHECK(announced[r].subject == announced[0].subject, "ranks",
              "ranks 0 and {} are both {}, but their tensors differ in number, shape, type or kind "
              "of device",
              r, activity(kind));
  }
  std::erase_if(tables_, [](const auto& table) { return table.second.use_count() == 1; });
  return counts;
}

int64_t Job::add_table(int64_t subject, std::shared_ptr<RowServer> server) {
  handshake(Handshake::ChangeTable, subject);
  tables_[tables_added_] = std::move(server);
  return tables_added_++;
}

void Job::read_rows(int64_t table, const std::vector<Tensor>& ids,
                    const std::vector<Tensor>& rows) {
  std::vector<Announcement> announced;
  announced.reserve(size_);
  for (const Tensor& part : ids) announced.push_back({Handshake::ReadRows, table, part.numel()});
  round(std::move(announced), ids, rows);
}

Job::Gathered Job::gather_from_present(const Tensor& values, int64_t count) {
  const bool was_working = std::exchange(is_working_, false);
  const Announcement own{Handshake::Statistics, fingerprint(values.shape(), 0), count};
  std::vector<Announcement> announced;
  do {
    announced = round(std::vector(size_, own), {}, {});
  } while (std::ranges::count(announced, Handshake::ReadRows, &Announcement::kind) > 0);
  Shape shape = values.shape();
  shape.insert(shape.begin(),
               std::ranges::count(announced, Handshake::Statistics, &Announcement::kind));
  Gathered all{empty(shape, values.dtype())};
  std::vector<Bytes> outgoing(size_), incoming(size_);
  for (int r = 0; r < size_; ++r) {
    if (announced[r].kind != Handshake::Statistics) continue;
    GNN_CHECK(announced[r].subject == own.subject, "BatchNorm",
              "ranks {} and {} are in different layers; run the same ones on every rank, or set "
              "across_ranks to false",
              rank_, r);
    outgoing[r] = bytes_in(values);
    incoming[r] = bytes_in(all.values[std::ssize(all.counts)]);
    all.counts.push_back(announced[r].count);
  }
  without_failing([&] { exchange(outgoing, incoming); });
  is_working_ = was_working;
  return all;
}

void Job::wait_out_gathers() {
  if (!has_seen_gathers_) return;
  const bool was_working = std::exchange(is_working_, false);
  handshake(Handshake::Step);
  is_working_ = was_working;
  has_seen_gathers_ = false;
}

Collectives* Job::device_collectives(Device device) {
  if (!gpu_) device_ = start_device_(gpu_.emplace(device));
  GNN_CHECK(gpu_ == device, "ranks",
            "a rank works with one GPU, and this one has used {} before {}", to_string(*gpu_),
            to_string(device));
  return device_.get();
}

void Job::start_all_reduce(const Tensor& values) {
  bytes_sent_ += std::ssize(bytes_in(values));
  summing_.push_back(values);
  if (!values.device().is_cuda()) return host_->start_all_reduce(values);
  if (Collectives* nccl = device_collectives(values.device()))
    return nccl->start_all_reduce(values);
  host_->start_all_reduce(staged_.emplace_back(values, values.to(Device::cpu())).second);
}

void Job::finish_all_reduces() {
  host_->finish_all_reduces();
  if (device_) device_->finish_all_reduces();
  for (auto& [values, on_host] : staged_) values.copy_(on_host);
  staged_.clear();
  summing_.clear();
}

void Job::all_reduce_in_place(const Tensor& values) {
  without_failing([&] {
    start_all_reduce(values);
    finish_all_reduces();
  });
}

Tensor Job::all_reduce(const Tensor& values) {
  const Tensor sum =
      contiguous(values, is_half(values.dtype()) ? DType::Float32 : values.dtype()).clone();
  handshake(Handshake::AllReduce, subject_of(values.shape(), values));
  all_reduce_in_place(sum);
  return sum.to(values.dtype());
}

Tensor Job::all_gather(const Tensor& rows) {
  const std::vector parts(size_, contiguous(rows).to(Device::cpu()));
  handshake(Handshake::AllGather, subject_of(with_rows(rows.shape(), 0), rows));
  return all_to_all(parts).to(rows.device());
}

Tensor Job::broadcast(const Tensor& values, int root) {
  Tensor copy = contiguous(values).clone();
  handshake(Handshake::Broadcast, fingerprint({root}, subject_of(values.shape(), values)));
  if (rank_ == root) bytes_sent_ += std::ssize(bytes_in(copy));
  without_failing([&] {
    if (!copy.device().is_cuda()) return host_->broadcast(copy, root);
    if (Collectives* nccl = device_collectives(copy.device())) return nccl->broadcast(copy, root);
    const Tensor on_host = copy.to(Device::cpu());
    host_->broadcast(on_host, root);
    copy.copy_(on_host);
  });
  return copy;
}

Job::Exchange Job::start_exchange(const Tensor& rows, const std::vector<int64_t>& send_counts) {
  Exchange started{handshake_each(Handshake::Exchange, subject_of(with_rows(rows.shape(), 0), rows),
                                  send_counts),
                   {},
                   {}};
  const std::vector<int64_t>& counts = started.receive_counts;
  without_failing([&] {
    const Shape shape = with_rows(rows.shape(), std::reduce(counts.begin(), counts.end()));
    started.received = empty(shape, rows.dtype(), rows.device());
    Collectives* nccl = rows.device().is_cuda() ? device_collectives(rows.device()) : nullptr;
    const Tensor sent = nccl != nullptr ? rows : rows.to(Device::cpu());
    const Tensor arriving =
        sent.device() == rows.device() ? started.received : empty(shape, rows.dtype());
    const std::vector<Bytes> outgoing = bytes_in_pieces(sent, send_counts);
    bytes_sent_ += std::ssize(bytes_in(sent)) - std::ssize(outgoing[rank_]);
    Collectives& carrier = nccl != nullptr ? *nccl : *host_;
    started.transfer = std::make_unique<RowTransfer>(
        *this, sent, arriving, started.received,
        carrier.start_exchange(outgoing, bytes_in_pieces(arriving, counts)));
  });
  return started;
}

Tensor Job::all_to_all(const std::vector<Tensor>& parts) {
  Tensor all;
  without_failing([&] {
    std::vector<int64_t> counts(size_);
    std::ranges::transform(parts, counts.begin(), [](const Tensor& part) { return part.size(0); });
    counts = exchange_each(std::move(counts));
    all = empty(with_rows(parts[0].shape(), std::reduce(counts.begin(), counts.end())),
                parts[0].dtype());
    std::vector<Tensor> places;
    places.reserve(size_);
    for (int64_t first = 0; const int64_t count : counts) {
      places.push_back(all.slice(0, first, first + count));
      first += count;
    }
    exchange(bytes_in_each(parts, size_), bytes_in_each(places, size_));
  });
  return all;
}

}  // namespace gnn::detail
