#include "data/src/parts/part_sampler.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ranks/ranks.h>

#include <numeric>

#include "data/src/loaders/sampler_kernel.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn::detail {

PartSampler::PartSampler(const DataPart& part, std::vector<int64_t> fanouts, bool replace)
    : starts_(part.starts),
      fanouts_(std::move(fanouts)),
      replace_(replace),
      first_(starts_[rank()]),
      sources_(part.sources),
      own_numbers_(part.n_id.numel(), kUnseen) {
  const GroupsPtr by_target =
      Groups::of("DistNeighborLoader", part.targets - first_, part.n_id.numel());
  offsets_ = by_target->offsets();
  order_ = by_target->order();
}

int32_t& PartSampler::number_of(int64_t place) {
  if (place >= first_ && place < first_ + std::ssize(own_numbers_))
    return own_numbers_[place - first_];
  return other_numbers_.try_emplace(place, kUnseen).first->second;
}

Tensor PartSampler::draw(const PlaceRequest& request, int64_t fanout, const RandomKey& key,
                         PartSample::Drawn& drawn) const {
  const std::vector<int32_t> frontier = request.asked().to_vector<int32_t>();
  const Level level{0, std::ssize(frontier)};
  const Hop hop{.offsets = address<int32_t>(offsets_),
                .frontier = frontier.data(),
                .level = &level,
                .room = level.nodes,
                .fanout = fanout,
                .replace = replace_};
  std::vector<int64_t> ends(level.nodes + 1);
  CountNeighborsKernel{hop, ends.data()}.run_cpu();
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const int64_t count = ends.back();
  GNN_CHECK(count <= kMaxIndex, "DistNeighborLoader", "a hop has {} edges, and the limit is {}",
            count, kMaxIndex);
  std::vector<int32_t> picked(count), targets(count);
  PickNeighborsKernel{hop, key, ends.data(), picked.data(), targets.data(), nullptr}.run_cpu();

  drawn.edges = empty({count}, DType::Int64);
  Tensor answers = empty({count, 2}, DType::Int64);
  int64_t *edges = address<int64_t>(drawn.edges), *pairs = address<int64_t>(answers);
  const int32_t* order = address<int32_t>(order_);
  const int64_t* sources = address<int64_t>(sources_);
  for (int64_t first = 0; const int64_t asked : request.counts()) {
    for (int64_t i = ends[first]; i < ends[first + asked]; ++i) {
      edges[i] = order != nullptr ? order[picked[i]] : picked[i];
      pairs[2 * i] = sources[edges[i]];
      pairs[2 * i + 1] = targets[i] - first;
    }
    drawn.counts.push_back(ends[first + asked] - ends[first]);
    first += asked;
  }
  return answers;
}

PartSample PartSampler::around(std::span<const int64_t> seeds, const RandomKey& key) {
  PartSample sample{.hops = {.nodes = {std::ssize(seeds)}, .fanouts = fanouts_}};
  std::vector<int64_t>& places = sample.places;
  for (const int64_t row : seeds) {
    own_numbers_[row] = std::min(own_numbers_[row], static_cast<int32_t>(places.size()));
    places.push_back(first_ + row);
  }
  // Each hop's new nodes are numbered owner by owner, so the answers come sorted by target.
  std::vector<int64_t> counts(world_size());
  counts[rank()] = std::ssize(seeds);
  for (uint64_t hop = 0; hop < fanouts_.size(); ++hop) {
    int64_t first_target = std::ssize(places) - sample.hops.nodes.back();
    const PlaceRequest request(starts_, {places.begin() + first_target, places.end()});
    PartSample::Drawn& drawn = sample.drawn.emplace_back();
    const Tensor sent = draw(request, fanouts_[hop], {key.seed, key.call + hop}, drawn);
    RowExchange exchange(sent, drawn.counts);
    const Tensor answers = exchange.finish();
    const int64_t* pairs = address<int64_t>(answers);
    const int64_t edges = answers.size(0);
    for (int64_t owner = 0, i = 0; owner < world_size(); first_target += counts[owner++]) {
      for (const int64_t end = i + exchange.receive_counts()[owner]; i < end; ++i)
        sample.targets.push_back(first_target + pairs[2 * i + 1]);
    }

    std::vector<std::vector<int64_t>> reached(world_size());
    for (int64_t i = 0; i < edges; ++i) {
      int32_t& number = number_of(pairs[2 * i]);
      if (number != kUnseen) continue;
      number = 0;
      reached[owner_of(starts_, pairs[2 * i])].push_back(pairs[2 * i]);
    }
    for (int owner = 0; owner < world_size(); ++owner) {
      counts[owner] = std::ssize(reached[owner]);
      for (const int64_t place : reached[owner]) {
        number_of(place) = static_cast<int32_t>(places.size());
        places.push_back(place);
      }
    }
    for (int64_t i = 0; i < edges; ++i) sample.sources.push_back(number_of(pairs[2 * i]));
    sample.hops.nodes.push_back(std::reduce(counts.begin(), counts.end()));
    sample.hops.edges.push_back(edges);
  }
  for (const int64_t place : places) number_of(place) = kUnseen;
  other_numbers_.clear();
  return sample;
}

}  // namespace gnn::detail
