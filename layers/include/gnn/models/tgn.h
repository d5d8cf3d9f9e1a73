#pragma once

// Rossi et al.'s temporal graph networks. An event goes from a source to a destination at an
// integer time, and carries a row of features, its raw message.

#include <gnn/layers/linear.h>
#include <gnn/layers/recurrent.h>

#include <array>

namespace gnn {

/// Makes the message that an event leaves with one of its nodes. Each argument has a row for each
/// event: the memory of that node and of the other, the raw message, and the encoded time since the
/// node's last update.
class TGNMessage : public Module {
 public:
  virtual int64_t out_channels() const = 0;
  virtual Tensor forward(const Tensor& z_src, const Tensor& z_dst, const Tensor& raw_msg,
                         const Tensor& t_enc) const = 0;
};

/// Concatenates the four.
class IdentityMessage : public TGNMessage {
 public:
  IdentityMessage(int64_t raw_msg_dim, int64_t memory_dim, int64_t time_dim)
      : out_channels_(raw_msg_dim + 2 * memory_dim + time_dim) {}

  int64_t out_channels() const override { return out_channels_; }
  Tensor forward(const Tensor& z_src, const Tensor& z_dst, const Tensor& raw_msg,
                 const Tensor& t_enc) const override;

 private:
  int64_t out_channels_;
};

/// Reduces msg [M, F], with their nodes `index` [M] and times `t` [M], to [dim_size, F]. A node
/// with no message gets zeros.
class TGNAggregator : public Module {
 public:
  virtual Tensor forward(const Tensor& msg, const Tensor& index, const Tensor& t,
                         int64_t dim_size) const = 0;
};

/// Each node's latest message; of several at that time, the last.
class LastAggregator : public TGNAggregator {
 public:
  Tensor forward(const Tensor& msg, const Tensor& index, const Tensor& t,
                 int64_t dim_size) const override;
};

/// cos(lin(t)), for integer or floating t [M]. It is fp32 in a half-precision model too, as times
/// soon outgrow fp16.
class TimeEncoder : public Module, public Callable<TimeEncoder> {
 public:
  explicit TimeEncoder(int64_t out_channels) : lin(add<Linear>("lin", 1, out_channels)) {}

  Tensor forward(const Tensor& t) const;

  Linear& lin;
};

namespace detail {

/// For each node, the events of the last batch that it was in. A call costs no more for more nodes,
/// but for a rare compaction.
class EventStore {
 public:
  struct Events {
    Tensor node, other, t, raw_msg;
  };

  explicit EventStore(int64_t num_nodes) : num_nodes_(num_nodes) {}
  bool empty() const { return used_ == 0; }
  void clear() { *this = EventStore(num_nodes_); }
  /// Replaces the events of the nodes that these name.
  void put(const Events& events);
  /// Of a store that is not empty. Their `node` is a position in `nodes`.
  Events get(const Tensor& nodes) const;

 private:
  void append(const Events& events);

  int64_t num_nodes_, used_ = 0;
  /// Rows are only appended. ranges_ [num_nodes, 2] has each node's first row and its count.
  Tensor ranges_, other_, t_, raw_msg_;
};

}  // namespace detail

struct NodeMemory {
  Tensor memory;       ///< [n, memory_dim], in the model's type
  Tensor last_update;  ///< int64 [n]
};

/// A vector for each node that sums up its past:
///
///     memory_i = gru(aggregator(the messages of i's last batch), memory_i)
///
/// In training mode, the messages of a batch are applied when the node is next read, so that the
/// loss reaches the GRU. The first call in evaluation mode applies all that still wait. The stored
/// memory holds no gradient graph, so PyG's `detach` is not needed.
class TGNMemory : public Module {
 public:
  /// `message_module` serves both ends of an event, unless the destinations get one of their own.
  TGNMemory(int64_t num_nodes, int64_t raw_msg_dim, int64_t memory_dim, int64_t time_dim,
            const std::shared_ptr<TGNMessage>& message_module,
            const std::shared_ptr<TGNAggregator>& aggregator_module,
            const std::shared_ptr<TGNMessage>& destination_module = nullptr);
  /// With IdentityMessage and LastAggregator.
  TGNMemory(int64_t num_nodes, int64_t raw_msg_dim, int64_t memory_dim, int64_t time_dim);

  NodeMemory forward(const Tensor& n_id);
  NodeMemory operator()(const Tensor& n_id) { return forward(n_id); }

  /// Takes in a batch of events: src, dst and t [M], and raw_msg [M, raw_msg_dim]. Call it after
  /// predicting them, or the model would see the answer.
  void update_state(const Tensor& src, const Tensor& dst, const Tensor& t, const Tensor& raw_msg);
  /// Forgets all events, as at the start of an epoch.
  void reset_state();
  /// Applies the messages that wait. A state_dict has none of those, so call this before saving a
  /// memory that was not evaluated since it was trained.
  void flush();

  TGNMessage &msg_s_module, &msg_d_module;
  TGNAggregator& aggr_module;
  TimeEncoder& time_enc;
  GRUCell& gru;
  Tensor& memory;       ///< [num_nodes, memory_dim], never half
  Tensor& last_update;  ///< int64 [num_nodes]

 private:
  NodeMemory updated(const Tensor& n_id) const;
  void update_memory(const Tensor& n_id);

  int64_t raw_msg_dim_;
  /// For the nodes as sources, and as destinations.
  std::array<detail::EventStore, 2> stores_;
  bool has_waiting_ = false;
};

}  // namespace gnn
