#include "gnn/internal/ranks/requests.h"

#include <gnn/ranks/exchange.h>
#include <gnn/ranks/ranks.h>

#include <numeric>

#include "gnn/internal/backend/scalars.h"

namespace gnn::detail {

Requests::Requests(std::span<const int64_t> values, std::span<const int> ranks)
    : send_counts(world_size()), slots(values.size()) {
  for (const int to : ranks) ++send_counts[to];
  std::vector<int64_t> next(send_counts.size()), sent(values.size());
  std::exclusive_scan(send_counts.begin(), send_counts.end(), next.begin(), int64_t{0});
  for (size_t i = 0; i < values.size(); ++i) {
    slots[i] = next[ranks[i]]++;
    sent[slots[i]] = values[i];
  }
  RowExchange exchange(tensor(sent), send_counts);
  receive_counts = exchange.receive_counts();
  received = exchange.finish().to_vector<int64_t>();
}

std::vector<int64_t> Requests::answered(const std::vector<int64_t>& answers) const {
  const std::vector found =
      RowExchange(tensor(answers), receive_counts).finish().to_vector<int64_t>();
  std::vector<int64_t> ordered = slots;
  for (int64_t& slot : ordered) slot = found[slot];
  return ordered;
}

std::vector<int> ranks_by_range(std::span<const int64_t> numbers, int64_t bound) {
  const int64_t range = ceil_div(bound, world_size());
  std::vector<int> ranks;
  ranks.reserve(numbers.size());
  for (const int64_t number : numbers) ranks.push_back(static_cast<int>(number / range));
  return ranks;
}

}  // namespace gnn::detail
