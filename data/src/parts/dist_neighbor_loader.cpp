#include <gnn/data/dist_neighbor_loader.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>

#include <numeric>

#include "data/internal/draws.h"
#include "data/internal/fields.h"
#include "data/src/parts/part_sampler.h"
#include "data/src/parts/row_cache.h"
#include "gnn/internal/backend/stream.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/ranks/communicator.h"

namespace gnn {

using namespace detail;

namespace {

constexpr const char* kDistLoader = "DistNeighborLoader";

/// The ids, the fields of these kinds, and `x` if it is given.
std::vector<Tensor> tables_of(const Data& rows, const Tensor& ids, bool of_edges, const Tensor& x) {
  std::vector<Tensor> tables = {ids};
  for (const Field& field : fields_of(rows)) {
    if (field.kind != FieldKind::Graph && (field.kind == FieldKind::Edge) == of_edges)
      tables.push_back(field.of(rows));
  }
  if (x.defined()) tables.push_back(x);
  GNN_CHECK(std::ranges::none_of(tables, &Tensor::requires_grad), kDistLoader,
            "rows that come from other ranks have no gradient; look up an Embedding by n_id");
  return tables;
}

}  // namespace

struct DistNeighborLoader::Plan {
  Plan(const DataPart& part, const DistNeighborLoaderOptions& given)
      : options(given),
        device(options.device.value_or(device_of(part.rows))),
        rows(part.rows),
        seeds(options.input_nodes.defined()
                  ? chosen_rows(kDistLoader, options.input_nodes, part.n_id.numel(), Device::cpu())
                  : arange(part.n_id.numel())),
        seeds_of_ranks(all_gather(tensor({seeds.numel()})).to_vector<int64_t>()),
        all_seeds(std::reduce(seeds_of_ranks.begin(), seeds_of_ranks.end())),
        edge_tables(tables_of(rows, part.e_id, /*of_edges=*/true, {})),
        sampler(part, options.num_neighbors, options.replace),
        cache(part, tables_of(rows, part.n_id, /*of_edges=*/false, rows.x.to_dense()),
              options.cache_size.value_or(part.n_id.numel() / 4)) {
    options.batch_size = std::min(options.batch_size, all_seeds + 1);
  }

  /// How many of an epoch's first `count` seeds are this rank's. Each rank in turn takes its share
  /// of what is left, so the ranks' numbers add up to `count`, and none falls as it rises.
  int64_t own_among(int64_t count) const {
    count = std::min(count, all_seeds);
    for (int64_t r = 0, left = all_seeds;; left -= seeds_of_ranks[r++]) {
      __extension__ using Wide = __int128;
      const auto share =
          left == 0 ? 0 : static_cast<int64_t>(Wide{count} * seeds_of_ranks[r] / left);
      if (r == rank()) return share;
      count -= share;
    }
  }

  DistNeighborLoaderOptions options;
  Device device;
  Data rows;
  Tensor seeds;
  std::vector<int64_t> seeds_of_ranks;
  int64_t all_seeds;
  std::vector<Tensor> edge_tables;
  PartSampler sampler;
  RowCache cache;
  Counts counts;
};

/// Batch i + 1 is sampled, and its rows are asked for, before batch i is handed out.
class DistNeighborLoader::Epoch {
 public:
  Epoch(std::shared_ptr<Plan> plan, int64_t batches, const RandomKey& key)
      : plan_(std::move(plan)), batches_(batches), order_(arange(plan_->seeds.numel())) {
    key_ = {Draws(key, rank()).seed(), 0};
    if (plan_->options.shuffle)
      shuffle({address<int64_t>(order_), static_cast<size_t>(order_.numel())}, {key_, 0});
    start_next();
  }

  std::any next() {
    share_.reset();
    if (!pending_) return {};
    SampledBatch batch = finish(std::move(*pending_));
    start_next();
    share_.emplace(batch.batch_size);
    return batch;
  }

 private:
  struct Pending {
    Tensor positions;
    PartSample sample;
    RowCache::Fetch nodes = {};
    /// For each table of the edges, one for each hop.
    std::vector<std::vector<RowExchange>> edges = {};
  };

  void start_next() {
    pending_.reset();
    if (started_ == batches_) return;
    const int64_t size = plan_->options.batch_size, first = size * started_++;
    const Tensor positions =
        order_.slice(0, plan_->own_among(first), plan_->own_among(first + size));
    Pending batch{positions,
                  plan_->sampler.around(take_rows(plan_->seeds, positions).to_vector<int64_t>(),
                                        {Draws(key_, started_).seed(), 0})};
    batch.nodes = plan_->cache.start(batch.sample.places);
    for (const Tensor& table : plan_->edge_tables) {
      std::vector<RowExchange>& hops = batch.edges.emplace_back();
      for (const auto& [edges, counts] : batch.sample.drawn)
        hops.emplace_back(take_rows(table, edges.to(table.device())), counts);
    }
    pending_ = std::move(batch);
  }

  SampledBatch finish(Pending pending) const {
    Counts& counts = plan_->counts;
    counts.own += std::ssize(pending.nodes.rows[0]);
    counts.cached += std::ssize(pending.nodes.rows[1]);
    counts.fetched += std::ssize(pending.nodes.rows[2]);
    const std::vector<Tensor> of_nodes = plan_->cache.finish(std::move(pending.nodes));
    std::vector<Tensor> of_edges;
    for (std::vector<RowExchange>& hops : pending.edges) {
      std::vector<Tensor> rows(hops.size());
      std::ranges::transform(hops, rows.begin(), &RowExchange::finish);
      of_edges.push_back(cat(rows));
    }
    const PartSample& sample = pending.sample;
    SampledBatch batch{plan_->rows,       pending.positions.numel(), of_nodes[0],      of_edges[0],
                       pending.positions, sample.hops.nodes,         sample.hops.edges};
    for (size_t node = 1, edge = 1; const Field& field : fields_of(plan_->rows)) {
      if (field.kind == FieldKind::Graph) continue;
      field.in(batch) = field.kind == FieldKind::Edge ? of_edges[edge++] : of_nodes[node++];
    }
    if (batch.x.defined()) batch.x = of_nodes.back();
    batch.edge_index = sampled_edges(tensor(sample.sources), tensor(sample.targets), sample.hops);
    return batch.to(plan_->device);
  }

  std::shared_ptr<Plan> plan_;
  int64_t batches_, started_ = 0;
  /// This rank's own.
  RandomKey key_;
  Tensor order_;
  std::optional<BatchShareGuard> share_;
  std::optional<Pending> pending_;
};

DistNeighborLoader::DistNeighborLoader(const DataPart& part,
                                       const DistNeighborLoaderOptions& options) {
  require_consistent(kDistLoader, part);
  const auto is_fanout = [](int64_t count) { return count >= -1 && count <= kMaxIndex; };
  GNN_CHECK(!options.num_neighbors.empty() && std::ranges::all_of(options.num_neighbors, is_fanout),
            kDistLoader, "num_neighbors needs a count for each hop, or -1 for all");
  GNN_CHECK(options.batch_size >= 1, kDistLoader, "batch_size must be at least 1, got {}",
            options.batch_size);
  GNN_CHECK(options.cache_size.value_or(0) >= 0, kDistLoader, "cache_size must be at least 0");
  plan_ = std::make_shared<Plan>(part, options);
}

int64_t DistNeighborLoader::size() const {
  const int64_t size = plan_->options.batch_size;
  return plan_->options.drop_last ? plan_->all_seeds / size : ceil_div(plan_->all_seeds, size);
}

DistNeighborLoader::Counts DistNeighborLoader::counts() const { return plan_->counts; }

Loader<SampledBatch>::Iterator DistNeighborLoader::begin() {
  require_eager("loading a batch");
  const std::optional<uint64_t>& seed = plan_->options.seed;
  const RandomKey key = seed ? RandomKey{*seed, ~epoch_++} : reserve_random_calls(1);
  return Loader<SampledBatch>::Iterator(
      [epoch = std::make_shared<Epoch>(plan_, size(), key)] { return epoch->next(); });
}

}  // namespace gnn
