#pragma once

// Reaching the nodes of other ranks by their places, which DataPart explains.

#include <gnn/data/data_part.h>
#include <gnn/ranks/exchange.h>

namespace gnn::detail {

/// The part, or rank, whose run of places has this one.
inline int owner_of(const std::vector<int64_t>& starts, int64_t place) {
  return static_cast<int>(std::ranges::upper_bound(starts, place) - starts.begin()) - 1;
}

/// Throws unless its ids, places and rows agree with each other and with the ranks.
void require_consistent(std::string_view op, const DataPart& part);

/// Tells the owners which of their nodes this rank asks about. Every rank makes one.
class PlaceRequest {
 public:
  /// `places` are in the order of their owners.
  PlaceRequest(const std::vector<int64_t>& starts, const std::vector<int64_t>& places);

  /// The rows of this rank that the ranks have asked about, one rank after the other.
  const Tensor& asked() const { return asked_; }
  const std::vector<int64_t>& counts() const { return counts_; }
  /// Sends those rows of `table`. What comes is a row for each of `places`.
  RowExchange answer(const Tensor& table) const;

 private:
  Tensor asked_;
  std::vector<int64_t> counts_;
};

/// The sources that other ranks own.
struct HaloPlaces {
  explicit HaloPlaces(const DataPart& part);
  /// For each edge, its source's row of `table`, which has one for each own node and is on the CPU.
  Tensor at_sources(const DataPart& part, const Tensor& table) const;

  /// Ascending, and how many of this rank's edges start at each.
  std::vector<int64_t> places, edge_counts;
};

/// The edges that start at each own node, on any rank. Every rank calls it.
std::vector<int64_t> out_degrees_of(const DataPart& part);

}  // namespace gnn::detail
