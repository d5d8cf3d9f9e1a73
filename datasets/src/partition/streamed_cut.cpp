// Semi-external partitioning, after Akhremtsev, Sanders and Schulz 2015: the edges stay on the
// disk. Label propagation merges nodes into few enough clusters for METIS to cut, and then moves
// single nodes to the part that has most of their neighbours.

#include "datasets/src/partition/streamed_cut.h"

#include <numeric>

#include "datasets/src/partition/weighted_graph.h"
#include "gnn/internal/core/tensor_impl.h"
#include "sparse/internal/draws.h"

namespace gnn::detail {
namespace {

constexpr int kPasses = 4;
constexpr double kMostOverShare = 1.03;

using Neighbors = std::span<const int64_t>;

/// Each node's neighbours in either direction, in a pile for each run of nodes.
class StoredNeighbors {
 public:
  StoredNeighbors(const EdgeStream& edges, int64_t nodes, int64_t buffer_bytes, Spill& spill)
      : in_degrees(nodes), spill_(spill) {
    cut_into_runs(edges, buffer_bytes);
    edges.for_each(nodes, [&](int64_t, Neighbors sources, Neighbors targets) {
      std::vector<int64_t> pairs;
      std::vector<int32_t> runs;
      for (size_t e = 0; e < sources.size(); ++e) {
        if (sources[e] == targets[e]) continue;
        pairs.insert(pairs.end(), {sources[e], targets[e], targets[e], sources[e]});
        runs.insert(runs.end(), {owner_of(starts_, sources[e]), owner_of(starts_, targets[e])});
      }
      spill.deal("pairs", ByPart(runs, num_runs()), tensor(pairs, {std::ssize(runs), 2}));
    });
    for (int64_t run = 0; run < num_runs(); ++run) sort_run(run);
  }

  ~StoredNeighbors() {
    for (int64_t run = 0; run < num_runs(); ++run) spill_.drop("neighbors", run);
  }
  StoredNeighbors(const StoredNeighbors&) = delete;
  StoredNeighbors& operator=(const StoredNeighbors&) = delete;

  template <class Visit>
  void for_each_node(const Visit& visit) const {
    for (int64_t run = 0; run < num_runs(); ++run) {
      const Tensor all = spill_.read("neighbors", run);
      const int64_t nodes = starts_[run + 1] - starts_[run];
      const int64_t *offsets = address<int64_t>(all), *neighbors = offsets + nodes + 1;
      for (int64_t i = 0; i < nodes; ++i)
        visit(starts_[run] + i, Neighbors(neighbors + offsets[i], neighbors + offsets[i + 1]));
    }
  }

  std::vector<int64_t> in_degrees;

 private:
  int64_t num_runs() const { return std::ssize(starts_) - 1; }

  void cut_into_runs(const EdgeStream& edges, int64_t buffer_bytes) {
    std::vector<int64_t> out_degrees(in_degrees.size());
    edges.for_each(std::ssize(in_degrees), [&](int64_t, Neighbors sources, Neighbors targets) {
      for (const int64_t node : sources) ++out_degrees[node];
      for (const int64_t node : targets) ++in_degrees[node];
    });
    constexpr int64_t kBytesToSortAnEnd = 32;
    for (int64_t node = 0, ends = 0; node < std::ssize(in_degrees); ++node) {
      ends += 1 + in_degrees[node] + out_degrees[node];
      if (ends < buffer_bytes / kBytesToSortAnEnd && node + 1 < std::ssize(in_degrees)) continue;
      starts_.push_back(node + 1);
      ends = 0;
    }
  }

  /// Into the offsets of its nodes, and then their neighbours.
  void sort_run(int64_t run) {
    const Tensor stored = spill_.take("pairs", run);
    const int64_t* pairs = address<int64_t>(stored);
    const int64_t first = starts_[run], nodes = starts_[run + 1] - first, count = stored.size(0);
    const Tensor all = empty({nodes + 1 + count}, DType::Int64);
    int64_t *offsets = address<int64_t>(all), *neighbors = offsets + nodes + 1;
    std::fill(offsets, neighbors, 0);
    for (int64_t i = 0; i < count; ++i) ++offsets[pairs[2 * i] - first];
    std::partial_sum(offsets, neighbors, offsets);
    for (int64_t i = 0; i < count; ++i)
      neighbors[--offsets[pairs[2 * i] - first]] = pairs[2 * i + 1];
    spill_.append("neighbors", run, all);
  }

  Spill& spill_;
  std::vector<int64_t> starts_ = {0};
};

/// Calls `visit(label, count)` for each label that the neighbours have.
template <class Label, class Visit>
void count_labels_of(Neighbors neighbors, const std::vector<Label>& labels,
                     std::vector<Label>& scratch, const Visit& visit) {
  scratch.clear();
  for (const int64_t neighbor : neighbors) scratch.push_back(labels[neighbor]);
  std::ranges::sort(scratch);
  for (auto first = scratch.begin(); first != scratch.end();) {
    const auto end = std::upper_bound(first, scratch.end(), *first);
    visit(*first, static_cast<int64_t>(end - first));
    first = end;
  }
}

/// Each node joins the cluster that has most of its neighbours and fewer than `most` nodes.
void grow_clusters(const StoredNeighbors& graph, int64_t most, std::vector<int64_t>& cluster_of,
                   std::vector<int32_t>& sizes) {
  std::vector<int64_t> scratch;
  graph.for_each_node([&](int64_t node, Neighbors neighbors) {
    int64_t& own = cluster_of[node];
    --sizes[own];
    // Ties go to the larger one, or a graph with few triangles would keep its clusters small.
    std::pair<int64_t, int32_t> best = {0, 0};
    count_labels_of(neighbors, cluster_of, scratch, [&](int64_t cluster, int64_t count) {
      if (sizes[cluster] >= most || std::pair(count, sizes[cluster]) <= best) return;
      best = {count, sizes[cluster]};
      own = cluster;
    });
    ++sizes[own];
  });
}

/// Each node's cluster, numbered from 0. They are at most about `wanted`.
std::vector<int32_t> find_clusters(const StoredNeighbors& graph, int64_t wanted) {
  const int64_t nodes = std::ssize(graph.in_degrees);
  std::vector<int64_t> cluster_of(nodes);
  std::iota(cluster_of.begin(), cluster_of.end(), 0);
  std::vector<int32_t> sizes(nodes, 1);
  const int64_t least = (nodes + wanted - 1) / wanted;
  for (int pass = 0; pass < kPasses && least > 1; ++pass)
    grow_clusters(graph, 4 * least, cluster_of, sizes);

  // If there are still too many, the small ones are lumped together. Their nodes move later.
  const bool lumps = nodes - std::ranges::count(sizes, 0) > wanted;
  int32_t count = 0, lump = 0;
  int64_t in_lump = least;
  for (int32_t& size : sizes) {
    if (size == 0) continue;
    if (!lumps || size >= least) {
      size = count++;
      continue;
    }
    if (in_lump >= least) std::tie(lump, in_lump) = std::pair(count++, 0);
    in_lump += std::exchange(size, lump);
  }
  std::vector<int32_t> numbered(nodes);
  for (int64_t node = 0; node < nodes; ++node) numbered[node] = sizes[cluster_of[node]];
  return numbered;
}

class StreamedCut {
 public:
  StreamedCut(const StoredNeighbors& graph, const std::vector<bool>& is_training,
              const PartitionOptions& options)
      : graph_(graph), is_training_(is_training), options_(options) {}

  /// METIS cuts the clusters, by a uniform sample of the edges between them.
  void cut_clusters(int64_t most_edges) {
    constexpr int64_t kEdgesForACluster = 16, kClustersForAPart = 256;
    part_of = find_clusters(
        graph_, std::max(most_edges / kEdgesForACluster, kClustersForAPart * options_.num_parts));
    std::vector<int64_t> sources, targets;
    Draws draws(key_of_seed(options_.seed), 0);
    uint64_t seen = 0;
    graph_.for_each_node([&](int64_t node, Neighbors neighbors) {
      for (const int64_t other : neighbors) {
        if (part_of[node] >= part_of[other]) continue;
        const uint64_t slot = std::cmp_less(seen++, most_edges) ? seen - 1 : draws.seed() % seen;
        if (std::cmp_greater_equal(slot, most_edges)) continue;
        for (auto* ends : {&sources, &targets}) ends->resize(std::max(ends->size(), slot + 1));
        sources[slot] = part_of[node];
        targets[slot] = part_of[other];
      }
    });
    const std::vector<int32_t> part_of_cluster =
        cut_with_metis(sources, targets, loads_of(std::ranges::max(part_of) + 1), options_);
    for (int32_t& part : part_of) part = part_of_cluster[part];
  }

  /// Returns how many nodes have moved. No move takes a part past its share of anything.
  int64_t move_nodes() {
    std::vector<Load> loads = loads_of(options_.num_parts);
    Load most = {};
    for (const Load& load : loads) add_load(most, load, 1);
    for (int64_t& limit : most)
      limit = static_cast<int64_t>(kMostOverShare * limit / loads.size()) + 1;
    std::vector<int32_t> scratch;
    int64_t moved = 0;
    graph_.for_each_node([&](int64_t node, Neighbors neighbors) {
      const Load load = load_of(node);
      const auto has_room = [&](int32_t part) {
        for (size_t kind = 0; kind < load.size(); ++kind) {
          if (load[kind] > 0 && loads[part][kind] + load[kind] > most[kind]) return false;
        }
        return true;
      };
      const int32_t own = part_of[node];
      if (loads[own][0] == 1) return;
      // A tie goes to the smaller part, which makes room in the other.
      add_load(loads[own], load, -1);
      std::pair<int64_t, int64_t> best = {0, 0};
      count_labels_of(neighbors, part_of, scratch, [&](int32_t part, int64_t count) {
        if ((part != own && !has_room(part)) || std::pair(count, -loads[part][0]) <= best) return;
        best = {count, -loads[part][0]};
        part_of[node] = part;
      });
      add_load(loads[part_of[node]], load, 1);
      moved += part_of[node] != own ? 1 : 0;
    });
    return moved;
  }

  std::vector<int32_t> part_of;

 private:
  static void add_load(Load& sum, const Load& load, int64_t times) {
    for (size_t kind = 0; kind < sum.size(); ++kind) sum[kind] += times * load[kind];
  }

  Load load_of(int64_t node) const {
    return {1, graph_.in_degrees[node], is_training_[node] ? 1 : 0};
  }

  std::vector<Load> loads_of(int64_t parts) const {
    std::vector<Load> loads(parts);
    for (int64_t node = 0; node < std::ssize(part_of); ++node)
      add_load(loads[part_of[node]], load_of(node), 1);
    return loads;
  }

  const StoredNeighbors& graph_;
  const std::vector<bool>& is_training_;
  const PartitionOptions& options_;
};

}  // namespace

std::vector<int32_t> cut_streamed(const EdgeStream& edges, const std::vector<bool>& is_training,
                                  const PartitionOptions& options, int64_t buffer_bytes,
                                  Spill& spill) {
  constexpr int64_t kBytesToCutAnEdge = 128, kMostForMetis = 1 << 29;
  const StoredNeighbors graph(edges, std::ssize(is_training), buffer_bytes, spill);
  StreamedCut cut(graph, is_training, options);
  cut.cut_clusters(std::min(buffer_bytes / kBytesToCutAnEdge, kMostForMetis));
  for (int pass = 0; pass < 2 * kPasses; ++pass) {
    // Another pass over the disk is not worth fewer moves.
    if (cut.move_nodes() <= std::ssize(is_training) / 2000) break;
  }
  return std::move(cut.part_of);
}

}  // namespace gnn::detail
