#pragma once

// Lending rows to other ranks, and getting their gradients back. All tensors here are plain.

#include <gnn/ranks/exchange.h>

#include <optional>

namespace gnn::detail {

/// Which of its rows this rank sends to each rank, itself included.
struct RowRoute {
  /// int64, in the ranks' order. No rank is sent a row twice.
  Tensor index;
  /// Both are empty if the rows stay on this rank.
  std::vector<int64_t> send_counts = {}, receive_counts = {};
};

/// The rows that all ranks send to this one, while it does other work. Ops that are recorded
/// between the constructor and finish() overlap with the way back in the same manner.
class RowFetch {
 public:
  RowFetch(const Tensor& x, const RowRoute& route);

  /// `x` again. The gradients that come back are added in place to this tensor's.
  const Tensor& own() const { return own_; }
  /// It may be called again.
  const Tensor& finish();

 private:
  struct WayBack;

  std::optional<RowExchange> exchange_;
  std::shared_ptr<WayBack> way_back_;
  /// The last has no elements. It orders the two ends of the backward pass.
  Tensor own_, fetched_, link_;
};

/// The gradient of a fetch: for each of this rank's `count` rows, the sum of what stands in its
/// places in all ranks' `fetched`.
Tensor return_rows(const Tensor& fetched, const RowRoute& route, int64_t count);

/// `base` with `rows` at `index`, in its own memory if nobody else holds that. If `is_constant`,
/// nothing that has a gradient went into the rows that are replaced.
Tensor replace_rows(Tensor base, const Tensor& index, const Tensor& rows, bool is_constant);

}  // namespace gnn::detail
