#pragma once

// What the models that are mostly a table of embeddings have in common.

#include <gnn/layers/embedding.h>

namespace gnn::detail {

/// PyTorch's `sparse`.
inline EmbeddingOptions table_options(bool sparse) {
  return {.grad_storage = sparse ? StorageKind::RowSparse : StorageKind::Dense};
}

/// All rows if `ids` is undefined.
inline Tensor table_rows(const Embedding& table, const Tensor& ids) {
  return ids.defined() ? table(ids) : table.weight.data();
}

}  // namespace gnn::detail
