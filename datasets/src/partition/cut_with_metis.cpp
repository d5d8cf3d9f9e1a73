#if GNN_WITH_METIS
#include <metis.h>
#endif

#include <mutex>
#include <numeric>

#include "datasets/src/partition/weighted_graph.h"
#include "gnn/internal/base/check.h"

namespace gnn {

bool has_metis() { return GNN_WITH_METIS != 0; }

namespace detail {

void require_cuttable(std::string_view op, int64_t nodes, const PartitionOptions& options) {
  GNN_CHECK(options.num_parts >= 1 && options.num_parts <= std::min(nodes, kMaxParts), op,
            "a graph of {} nodes can be cut into 1 to {} parts, not {}", nodes,
            std::min(nodes, kMaxParts), options.num_parts);
  GNN_CHECK(has_metis() || options.num_parts == 1, op,
            "this build has no METIS; install libmetis-dev, and build again");
}

#if GNN_WITH_METIS

namespace {

/// Each link in both directions and once, as METIS needs it.
struct MetisLinks {
  MetisLinks(std::span<const int64_t> sources, std::span<const int64_t> targets, int64_t nodes)
      : offsets(nodes + 1) {
    constexpr int64_t kMaxEdges = std::numeric_limits<idx_t>::max() / 2;
    GNN_CHECK(std::ssize(sources) <= kMaxEdges, "METIS",
              "takes up to {} edges, and the graph has {}; use gnn partition --stream", kMaxEdges,
              sources.size());
    const auto for_each_end = [&](const auto& visit) {
      for (size_t e = 0; e < sources.size(); ++e) {
        if (sources[e] == targets[e]) continue;
        visit(sources[e], targets[e]);
        visit(targets[e], sources[e]);
      }
    };
    for_each_end([&](int64_t node, int64_t) { ++offsets[node]; });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    neighbors.resize(offsets.back() + 1);
    for_each_end([&](int64_t node, int64_t other) {
      neighbors[--offsets[node]] = static_cast<idx_t>(other);
    });
    merge_repeats();
  }

  void merge_repeats() {
    weights.resize(neighbors.size());
    std::vector<idx_t> place_of(offsets.size(), -1);
    idx_t kept = 0;
    for (size_t node = 0; node + 1 < offsets.size(); ++node) {
      for (idx_t i = std::exchange(offsets[node], kept); i < offsets[node + 1]; ++i) {
        idx_t& place = place_of[neighbors[i]];
        if (place < offsets[node]) {
          place = kept++;
          neighbors[place] = neighbors[i];
        }
        ++weights[place];
      }
    }
    offsets.back() = kept;
  }

  std::vector<idx_t> offsets, neighbors, weights;
};

/// Node by node, those of the loads that can be balanced, in sums that fit METIS's integers.
std::vector<idx_t> metis_weights(const std::vector<Load>& loads, int64_t parts) {
  // With fewer of anything for each part, METIS gives up much of the cut, or leaves parts empty.
  constexpr int64_t kFewestForEachPart = 16, kLargestSum = 1 << 29;
  Load total = {};
  for (const Load& load : loads) std::ranges::transform(total, load, total.begin(), std::plus());
  const int64_t fewest = kFewestForEachPart * parts;
  std::vector<size_t> kinds = {0};
  for (size_t kind = 1; kind < total.size(); ++kind) {
    if (total[kind] >= fewest && std::ssize(loads) >= fewest) kinds.push_back(kind);
  }
  std::vector<idx_t> weights;
  weights.reserve(loads.size() * kinds.size());
  for (const Load& load : loads) {
    for (const size_t kind : kinds) {
      const int64_t unit = total[kind] / kLargestSum + 1;
      const int64_t bounded = std::min(load[kind], total[kind] / parts + 1);
      weights.push_back(static_cast<idx_t>((bounded + unit / 2) / unit));
    }
  }
  return weights;
}

void fill_empty_parts(std::vector<int32_t>& part_of, int64_t parts) {
  std::vector<int64_t> sizes(parts);
  for (const int32_t part : part_of) ++sizes[part];
  auto node = part_of.begin();
  for (int32_t part = 0; part < parts; ++part) {
    if (sizes[part] > 0) continue;
    while (sizes[*node] <= 1) ++node;
    --sizes[std::exchange(*node, part)];
    sizes[part] = 1;
  }
}

}  // namespace

std::vector<int32_t> cut_with_metis(std::span<const int64_t> sources,
                                    std::span<const int64_t> targets,
                                    const std::vector<Load>& loads,
                                    const PartitionOptions& options) {
  if (options.num_parts == 1) return std::vector<int32_t>(loads.size());
  auto nodes = static_cast<idx_t>(loads.size()), parts = static_cast<idx_t>(options.num_parts);
  MetisLinks links(sources, targets, nodes);
  std::vector<idx_t> weights = metis_weights(loads, parts), found(nodes);
  auto kinds = static_cast<idx_t>(weights.size() / loads.size());
  idx_t settings[METIS_NOPTIONS], cut = 0;
  METIS_SetDefaultOptions(settings);
  settings[METIS_OPTION_SEED] = options.seed & INT32_MAX;
  // The k-way method cannot balance parts of a few nodes.
  const bool bisects = options.recursive || nodes / parts < 32;

  // METIS keeps its random generator and its signal handlers in global variables.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const int status = (bisects ? METIS_PartGraphRecursive : METIS_PartGraphKway)(
      &nodes, &kinds, links.offsets.data(), links.neighbors.data(), weights.data(), nullptr,
      links.weights.data(), &parts, nullptr, nullptr, settings, &cut, found.data());
  GNN_CHECK(status != METIS_ERROR_MEMORY, "METIS",
            "has run out of memory; use gnn partition --stream");
  GNN_CHECK(status == METIS_OK, "METIS", "has failed or was stopped, with the status {}", status);
  std::vector<int32_t> part_of(found.begin(), found.end());
  fill_empty_parts(part_of, parts);
  return part_of;
}

#else

std::vector<int32_t> cut_with_metis(std::span<const int64_t>, std::span<const int64_t>,
                                    const std::vector<Load>& loads,
                                    const PartitionOptions& options) {
  require_cuttable("METIS", std::ssize(loads), options);
  return std::vector<int32_t>(loads.size());
}

#endif

}  // namespace detail
}  // namespace gnn
