#include <gnn/ranks/exchange.h>

#include <numeric>

#include "gnn/internal/core/part.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn {

using namespace detail;

RowExchange::RowExchange(const Tensor& rows, const std::vector<int64_t>& send_counts) {
  require_plain("RowExchange", rows);
  GNN_CHECK(rows.dim() > 0, "RowExchange", "{} has no rows", describe(rows));
  const auto is_count = [&](int64_t count) { return count >= 0 && count <= rows.size(0); };
  GNN_CHECK(std::ssize(send_counts) == world_size() && std::ranges::all_of(send_counts, is_count) &&
                std::reduce(send_counts.begin(), send_counts.end()) == rows.size(0),
            "RowExchange", "the counts {} do not divide the rows of {} among {} ranks",
            to_string(send_counts), describe(rows), world_size());
  if (world_size() == 1) {
    receive_counts_ = send_counts;
    received_ = rows.detach().clone();
    return;
  }
  Communicator::Exchange started =
      running_communicator().start_exchange(contiguous(rows), send_counts);
  receive_counts_ = std::move(started.receive_counts);
  received_ = std::move(started.received);
  transfer_ = std::move(started.transfer);
}

Tensor RowExchange::finish() {
  GNN_CHECK(received_.defined(), "RowExchange", "finish() was called before");
  if (transfer_) {
    received_.raw_data();  // starts a kernel that was held back, which is work to overlap with
    std::exchange(transfer_, nullptr)->wait();
  }
  return std::exchange(received_, {});
}

}  // namespace gnn
