#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/indexing/sort.h>
#include <gnn/layers/checks.h>
#include <gnn/models/tgn.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/shift.h>
#include <gnn/sparse/assign_rows.h>
#include <gnn/sparse/scatter.h>

namespace gnn {
namespace {

constexpr std::string_view kTGNMemoryOp = "TGNMemory";

void require_integers(std::string_view name, const Tensor& values, const Tensor& like,
                      Device device) {
  require(values.defined() && is_integer(values.dtype()) && values.dim() == 1 &&
              values.shape() == like.shape() && values.device() == device,
          kTGNMemoryOp, "{} must be a vector of integers on {}, one for each event or node, got {}",
          name, device, values);
}

}  // namespace

Tensor IdentityMessage::forward(const Tensor& z_src, const Tensor& z_dst, const Tensor& raw_msg,
                                const Tensor& t_enc) const {
  return cat({z_src, z_dst, raw_msg, t_enc}, -1);
}

Tensor LastAggregator::forward(const Tensor& msg, const Tensor& index, const Tensor& t,
                               int64_t dim_size) const {
  const int64_t count = msg.size(0);
  if (count == 0) return scatter(msg, index, {.dim_size = dim_size});
  // The argmax is the first of a tie, so it looks from the end.
  const Tensor last =
      count - 1 - scatter_max(flip(t, 0), flip(index, 0), {.dim_size = dim_size}).arg;
  return where((last >= 0).unsqueeze(1), msg[maximum(last, 0)], 0);
}

Tensor TimeEncoder::forward(const Tensor& t) const {
  const Tensor frequencies = flatten(upcast(lin.weight));
  return cos(flatten(t).to(frequencies.dtype()).unsqueeze(1) * frequencies + lin.bias);
}

TGNMemory::TGNMemory(int64_t num_nodes, int64_t raw_msg_dim, int64_t memory_dim, int64_t time_dim,
                     const std::shared_ptr<TGNMessage>& message_module,
                     const std::shared_ptr<TGNAggregator>& aggregator_module,
                     const std::shared_ptr<TGNMessage>& destination_module)
    : msg_s_module(adopt("msg_s_module", message_module)),
      msg_d_module(adopt("msg_d_module", destination_module ? destination_module : message_module)),
      aggr_module(adopt("aggr_module", aggregator_module)),
      time_enc(add<TimeEncoder>("time_enc", require_positive(kTGNMemoryOp, "time_dim", time_dim))),
      gru(add<GRUCell>("gru", msg_s_module.out_channels(),
                       require_positive(kTGNMemoryOp, "memory_dim", memory_dim))),
      memory(add_statistic(
          "memory", zeros({require_positive(kTGNMemoryOp, "num_nodes", num_nodes), memory_dim}))),
      last_update(add_buffer("last_update", zeros({num_nodes}, DType::Int64))),
      raw_msg_dim_(raw_msg_dim),
      stores_{detail::EventStore(num_nodes), detail::EventStore(num_nodes)} {
  require(raw_msg_dim >= 0, kTGNMemoryOp, "raw_msg_dim must not be negative, got {}", raw_msg_dim);
  // PyG's scratch space, without which its state_dict would not load.
  add_buffer("_assoc", zeros_like(last_update));
}

TGNMemory::TGNMemory(int64_t num_nodes, int64_t raw_msg_dim, int64_t memory_dim, int64_t time_dim)
    : TGNMemory(num_nodes, raw_msg_dim, memory_dim, time_dim,
                std::make_shared<IdentityMessage>(raw_msg_dim, memory_dim, time_dim),
                std::make_shared<LastAggregator>()) {}

NodeMemory TGNMemory::forward(const Tensor& n_id) {
  require_integers("n_id", n_id, n_id, memory.device());
  if (!training()) flush();
  const NodeMemory now = training() ? updated(n_id) : NodeMemory{memory[n_id], last_update[n_id]};
  return {now.memory.to(time_enc.lin.weight.dtype()), now.last_update};
}

void TGNMemory::update_state(const Tensor& src, const Tensor& dst, const Tensor& t,
                             const Tensor& raw_msg) {
  require_integers("src", src, src, memory.device());
  require_integers("dst", dst, src, memory.device());
  require_integers("t", t, src, memory.device());
  const NoGradGuard no_grad;
  const bool has_none = raw_msg_dim_ == 0 && !raw_msg.defined();
  const Tensor raw = has_none ? zeros({src.numel(), 0}, memory.dtype(), memory.device()) : raw_msg;
  require_rows(kTGNMemoryOp, raw, src.numel(), raw_msg_dim_, "event");
  if (src.numel() == 0) return;
  const Tensor n_id = unique(cat({src, dst})).values;
  const auto lowest = n_id[0].item<int64_t>(), highest = n_id[-1].item<int64_t>();
  require(lowest >= 0 && highest < memory.size(0), kTGNMemoryOp,
          "has {} nodes, and an event names node {}", memory.size(0),
          lowest < 0 ? lowest : highest);

  // Training applies the earlier messages and keeps these; evaluation applies these at once.
  if (training()) {
    update_memory(n_id);
  } else {
    flush();
  }
  stores_[0].put({src, dst, t, raw.detach()});
  stores_[1].put({dst, src, t, raw.detach()});
  has_waiting_ = training();
  if (!training()) update_memory(n_id);
}

void TGNMemory::reset_state() {
  memory.fill_(0);
  last_update.fill_(0);
  for (detail::EventStore& store : stores_) store.clear();
  has_waiting_ = false;
}

void TGNMemory::flush() {
  if (!has_waiting_) return;
  update_memory(arange(memory.size(0), memory.device()));
  for (detail::EventStore& store : stores_) store.clear();
  has_waiting_ = false;
}

void TGNMemory::update_memory(const Tensor& n_id) {
  const NoGradGuard no_grad;
  const NodeMemory now = updated(n_id);
  assign_rows_(memory, n_id, now.memory);
  assign_rows_(last_update, n_id, now.last_update);
}

NodeMemory TGNMemory::updated(const Tensor& n_id) const {
  const DType dtype = time_enc.lin.weight.dtype();
  const int64_t count = n_id.numel();
  const Tensor before = memory[n_id], then = last_update[n_id];
  if (stores_[0].empty())
    return {
        gru(zeros({count, msg_s_module.out_channels()}, dtype, n_id.device()), before.to(dtype)),
        then};

  std::vector<Tensor> messages, nodes, times;
  for (const int end : {0, 1}) {
    const auto [node, other, t, raw_msg] = stores_[end].get(n_id);
    const TGNMessage& module = end == 0 ? msg_s_module : msg_d_module;
    messages.push_back(module.forward(before[node].to(dtype), memory[other].to(dtype),
                                      raw_msg.to(dtype), time_enc(t - then[node]).to(dtype)));
    nodes.push_back(node);
    times.push_back(t);
  }
  const Tensor index = cat(nodes), t = cat(times);
  const auto [latest, which] = scatter_max(t, index, {.dim_size = count});
  return {gru(aggr_module.forward(cat(messages), index, t, count), before.to(dtype)),
          where(which < t.numel(), latest, then)};
}

}  // namespace gnn
