#pragma once

#include <gnn/data/data_loader.h>
#include <gnn/data/hetero_data.h>

namespace gnn {

/// Several typed graphs as one, with no edge between them. Each node type has `batch` and `ptr`.
///
///     gnn::global_add_pool(h.at("atom"), batch["atom"].batch, batch.num_graphs())
class HeteroBatch : public HeteroData {
 public:
  /// A graph may lack a type. Those that have it must have the same fields, on one device.
  static HeteroBatch from_data_list(const std::vector<HeteroData>& graphs);

  int64_t num_graphs() const { return num_graphs_; }
  /// It has all types of the batch, some perhaps empty.
  HeteroData get_example(int64_t graph) const;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they keep the count of graphs.
  [[nodiscard]] HeteroBatch to(Device device) const {
    return {HeteroData::to(device), num_graphs_};
  }
  [[nodiscard]] HeteroBatch to(DType dtype) const { return {HeteroData::to(dtype), num_graphs_}; }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  friend class HeteroDataLoader;
  HeteroBatch(HeteroData joined, int64_t graphs)
      : HeteroData(std::move(joined)), num_graphs_(graphs) {}

  int64_t num_graphs_;
};

/// A DataLoader of typed graphs. Every batch has all types that any of the graphs has.
class HeteroDataLoader : public Loader<HeteroBatch> {
 public:
  explicit HeteroDataLoader(const std::vector<HeteroData>& graphs,
                            const DataLoaderOptions& options = {});

 private:
  static detail::LoaderPlan plan_of(const std::vector<HeteroData>& graphs,
                                    const DataLoaderOptions& options);
};

}  // namespace gnn
