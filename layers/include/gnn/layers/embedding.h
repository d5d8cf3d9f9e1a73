#pragma once

#include <gnn/nn/module.h>

#include <optional>

namespace gnn {

struct EmbeddingOptions {
  /// A row that starts as zeros and gets no gradient. Below 0 it counts from the end.
  std::optional<int64_t> padding_idx = {};
  /// As in ParameterOptions. PyTorch's `sparse=True` is a row-sparse `grad_storage`.
  StorageKind storage = StorageKind::Dense;
  StorageKind grad_storage = storage;
  bool stays_on_host = false;
};

/// A table of trained rows:  y = weight[ids].
///
/// ids: integers of any shape;  y: [..., embedding_dim].
class Embedding : public Module, public Callable<Embedding> {
 public:
  using Options = EmbeddingOptions;
  Embedding(int64_t num_embeddings, int64_t embedding_dim, const Options& options = {});

  Tensor forward(const Tensor& ids) const;

 private:
  std::optional<int64_t> padding_;

 public:
  const Parameter weight;  ///< [num_embeddings, embedding_dim], normal at first
};

}  // namespace gnn
