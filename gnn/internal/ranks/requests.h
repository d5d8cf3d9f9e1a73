#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gnn::detail {

/// Numbers that each go to one rank, which may answer them. Every rank makes each call.
class Requests {
 public:
  Requests(std::span<const int64_t> values, std::span<const int> ranks);

  /// What has come to this rank, in the order of the senders.
  std::vector<int64_t> received;
  std::vector<int64_t> send_counts, receive_counts;
  /// The place of each value among those that were sent, which are in the order of their ranks.
  std::vector<int64_t> slots;

  /// Takes an answer to each that was received, and gives the answer to each of the values.
  std::vector<int64_t> answered(const std::vector<int64_t>& answers) const;
};

/// Each rank gets one range of the numbers below `bound`.
std::vector<int> ranks_by_range(std::span<const int64_t> numbers, int64_t bound);

}  // namespace gnn::detail
