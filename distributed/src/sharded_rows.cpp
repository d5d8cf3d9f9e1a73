// Tables whose rows the ranks have divided: reading them, and sending gradients to their owners.

#include "distributed/internal/replicas.h"
#include "distributed/src/job.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/nn/parameter_state.h"

namespace gnn::detail {
namespace {

/// Cuts `rows` where the ascending `ids` pass from one rank's shard to the next.
std::vector<Tensor> by_owner(const Tensor& rows, const Tensor& ids, int64_t whole_rows, int ranks) {
  const std::span all(address<int64_t>(ids), ids.numel());
  std::vector<Tensor> parts;
  parts.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const auto [first, count] = rows_of_rank(whole_rows, rank, ranks);
    const auto place = [&](int64_t id) { return std::ranges::lower_bound(all, id) - all.begin(); };
    parts.push_back(rows.slice(0, place(first), place(first + count)));
  }
  return parts;
}

/// The job serves the rows for as long as this holds their server.
class ServedShard final : public TableShard {
 public:
  ServedShard(Job& job, const Tensor& rows, int64_t whole_rows)
      : whole_shape_(with_rows(rows.shape(), whole_rows)), dtype_(rows.dtype()) {
    const auto serve = [rows, first = own_rows(whole_rows).first](const Tensor& ids) {
      std::vector<int64_t> places = ids.to_vector<int64_t>();
      for (int64_t& place : places) place -= first;
      return take_rows(rows, tensor(places).to(rows.device())).to(Device::cpu());
    };
    server_ = std::make_shared<Job::RowServer>(serve);
    number_ = job.add_table(fingerprint(whole_shape_, static_cast<int>(dtype_)), server_);
  }

  Tensor read(const Tensor& distinct_ids) const override {
    Job& job = running_job();
    Tensor rows = empty(with_rows(whole_shape_, distinct_ids.numel()), dtype_);
    job.read_rows(number_, by_owner(distinct_ids, distinct_ids, whole_shape_[0], job.size()),
                  by_owner(rows, distinct_ids, whole_shape_[0], job.size()));
    return rows;
  }

 private:
  Shape whole_shape_;
  DType dtype_;
  std::shared_ptr<Job::RowServer> server_;
  int64_t number_;
};

void exchange_gradient(const ParameterState& state, const RowSparseGrad& own) {
  Job& job = running_job();
  const std::vector<int64_t> users = job.handshake(Handshake::Update, 0, own.defined() ? 1 : 0);
  if (std::ranges::count(users, 1) == 0) return;
  const Tensor ids = own.defined() ? own.row_ids.to(Device::cpu()) : empty({0}, DType::Int64);
  const Tensor rows =
      own.defined() ? own.rows.to(Device::cpu())
                    : empty(with_rows(state.value.shape(), 0), accumulator_of(state.value.dtype()));
  const auto delivered = [&](const Tensor& values) {
    return job.all_to_all(state.sharded_rows
                              ? by_owner(values, ids, *state.sharded_rows, job.size())
                              : std::vector(job.size(), values));
  };
  const Tensor all_ids = delivered(ids);
  const Tensor all_rows = delivered(rows).to(state.device);
  state.store->set_exchanged(all_ids, all_rows);
}

}  // namespace

std::unique_ptr<TableShard> Job::shard_table(const Tensor& rows, int64_t whole_rows) {
  return std::make_unique<ServedShard>(*this, rows, whole_rows);
}

void exchange_row_gradients(const std::vector<Parameter>& trained) {
  for (const Parameter& parameter : trained) {
    if (!parameter.requires_grad() || parameter.is_deferred()) continue;
    const ParameterState& state = ParameterState::of(parameter);
    if (state.store) exchange_gradient(state, parameter.row_sparse_grad());
  }
}

}  // namespace gnn::detail
