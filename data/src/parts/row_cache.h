#pragma once

#include <array>
#include <unordered_map>

#include "data/internal/places.h"

namespace gnn::detail {

/// Gives the rows of any nodes in several tables: from this rank's own, from its copies of the
/// other ranks' rows that it needs most, or from their owners.
class RowCache {
 public:
  /// Rows that are on their way.
  struct Fetch {
    /// Own, cached or fetched: where each row comes from, and the rows to take from each.
    std::vector<uint8_t> origins;
    std::array<std::vector<int64_t>, 3> rows;
    std::vector<RowExchange> exchanges;
  };

  /// Each table has a row for each own node. Every rank makes one.
  RowCache(const DataPart& part, std::vector<Tensor> tables, int64_t size);

  /// Every rank calls it.
  Fetch start(const std::vector<int64_t>& places) const;
  /// A tensor for each table, with a row for each of the places.
  std::vector<Tensor> finish(Fetch fetch) const;

 private:
  std::vector<int64_t> starts_;
  std::vector<Tensor> tables_, copies_;
  std::unordered_map<int64_t, int64_t> copy_of_;
};

}  // namespace gnn::detail
