#pragma once

#include <unordered_map>

#include "data/internal/places.h"
#include "data/src/loaders/sampled_edges.h"
#include "gnn/internal/backend/philox.h"

namespace gnn::detail {

/// A neighbourhood whose nodes may belong to any rank, in the order of a SampledBatch.
struct PartSample {
  /// What this rank has drawn in one hop for all ranks: rows of its edges, and how many for each.
  struct Drawn {
    Tensor edges;
    std::vector<int64_t> counts;
  };

  std::vector<int64_t> places;
  /// The edges' ends, as positions in `places`.
  std::vector<int64_t> sources, targets;
  SampledHops hops;
  std::vector<Drawn> drawn;
};

/// Samples on the host. It asks each node's owner for its neighbours, and answers the others.
class PartSampler {
 public:
  PartSampler(const DataPart& part, std::vector<int64_t> fanouts, bool replace);

  /// Every rank calls it, with its own rows as seeds, and a key of its own.
  PartSample around(std::span<const int64_t> seeds, const RandomKey& key);

 private:
  /// int64 [edges, 2]: the place of each source, and which of its nodes the rank has asked about.
  Tensor draw(const PlaceRequest& request, int64_t fanout, const RandomKey& key,
              PartSample::Drawn& drawn) const;
  /// Its position in the sample, or kUnseen.
  int32_t& number_of(int64_t place);

  std::vector<int64_t> starts_, fanouts_;
  bool replace_;
  int64_t first_;
  /// The edges by target, as in Groups, and the places of their sources.
  Tensor offsets_, order_, sources_;
  std::vector<int32_t> own_numbers_;
  std::unordered_map<int64_t, int32_t> other_numbers_;
};

}  // namespace gnn::detail
