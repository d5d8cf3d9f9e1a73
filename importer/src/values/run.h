#pragma once

#include <gnn/core/guards.h>
#include <gnn/sparse/edge_index.h>

#include <map>

namespace gnn::importer {

/// One call of an imported model on this thread: where it computes, in which types, and the indices
/// that it has seen.
class Run {
 public:
  /// `in_file` is the floating type in which the model was exported, and `weights` its present one.
  Run(Device device, DType in_file, DType weights, bool training);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  static Run& current();

  Device device() const { return device_; }
  bool training() const { return training_; }
  /// What a type that the file names stands for. Only weights and their products follow the model
  /// into half precision, so that counts, positions and constants keep their digits.
  DType type_for(DType in_file) const;
  DType default_floating() const { return accumulator_of(weights_); }
  /// The type in which a product with a factor of this type is taken.
  DType product_type(DType factor) const;

  /// `index` as a checked, read-only vector in [0, size). Views of the same elements give the same
  /// tensor, which keeps its sorted form. If it `wraps`, negative values count from the end.
  Tensor checked_index(const Tensor& index, int64_t size, bool wraps);

  struct Endpoints {
    Tensor index;
    int64_t nodes;
  };
  /// The graph of two checked indices.
  EdgeIndex edges(const Endpoints& sources, const Endpoints& targets);

 private:
  Device device_;
  DType in_file_, weights_;
  bool training_;
  std::optional<DType> autocast_ = precision_settings().autocast;
  AutocastGuard products_cast_for_themselves_{std::nullopt};
  Run* outer_;

  /// Each holds the given tensor too, so that no other takes its address.
  std::map<std::tuple<const void*, int64_t, int64_t, int64_t, bool>, std::pair<Tensor, Tensor>>
      indices_;
  std::vector<EdgeIndex> graphs_;
};

/// Whether two checked indices are the same.
inline bool is_same_index(const Tensor& a, const Tensor& b) {
  return a.raw_data() == b.raw_data() && a.numel() == b.numel();
}

}  // namespace gnn::importer
