#include "train/src/checkpoint/shards.h"

#include <gnn/ops/factories.h>

#include <cstring>

#include "distributed/internal/replicas.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/nn/parameter_state.h"

namespace gnn::detail {
namespace {

/// What a deferred parameter is saved as.
const Shape kNoValue = {0};

}  // namespace

Shards::Shards(const Module& model) {
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (const auto rows = ParameterState::of(parameter).sharded_rows) {
      whole_rows_[path_part(name)] = *rows;
    }
  }
  for (const auto& [alias, name] : model.named_aliases()) {
    const auto table = whole_rows_.find(path_part(name));
    if (table != whole_rows_.end()) whole_rows_[path_part(alias)] = table->second;
  }
}

std::optional<int64_t> Shards::whole_rows(const std::string& path) const {
  const bool has_rows = path.starts_with("weights/") || path.starts_with("best/weights/") ||
                        path.starts_with("optimizer/state/");
  const auto table = whole_rows_.find(path.substr(path.rfind('/') + 1));
  if (!has_rows || table == whole_rows_.end()) return std::nullopt;
  return table->second;
}

void Shards::read(const std::filesystem::path& file,
                  const std::function<void(const RowFilter&)>& read_file) const {
  if (whole_rows_.empty()) return read_file({});
  const RowFilter filter = [&](const std::string& path,
                               const Shape& shape) -> std::optional<RowRange> {
    const std::optional<int64_t> rows = whole_rows(path);
    if (!rows || shape == kNoValue) return std::nullopt;
    GNN_CHECK(shape[0] == *rows, file.string(),
              "nothing was loaded, because '{}' has {} rows, and the model needs {}", path,
              shape[0], *rows);
    return own_rows(*rows);
  };
  fail_together([&] { read_file(filter); });
}

StreamedTables Shards::take_from(Datasets& datasets) const {
  StreamedTables tables;
  for (const auto& [path, dataset] : datasets) {
    const std::optional<int64_t> rows = whole_rows(path);
    if (!rows) continue;
    const auto& shard = std::get<Tensor>(dataset);
    const int64_t own = own_rows(*rows).count;
    if (all_reduce(tensor({shard.size(0)})).item<int64_t>() == 0) continue;  // still deferred
    GNN_CHECK(shard.size(0) == own, "checkpoint", "'{}' has {} rows, and this rank's shard has {}",
              path, shard.size(0), own);
    const auto store = std::make_shared<RowStore>();
    store->init_shard(shard, *rows, Device::cpu());
    Shape shape = shard.shape();
    shape[0] = *rows;
    tables[path] = {shape, accumulator_of(shard.dtype()), [store](RowRange range) {
                      return store->pull(arange(range.first, range.first + range.count, 1));
                    }};
  }
  for (const auto& table : tables) datasets.erase(table.first);
  return tables;
}

}  // namespace gnn::detail
