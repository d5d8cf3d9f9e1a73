#include <gnn/layers/embedding.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ranks/ranks.h>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/random.h"
#include "layers/src/layer_checks.h"

namespace gnn {
namespace {

using namespace detail;

std::optional<int64_t> padding_row(std::optional<int64_t> index, int64_t rows) {
  if (!index) return std::nullopt;
  GNN_CHECK(*index >= -rows && *index < rows, "Embedding",
            "padding_idx {} is outside the table of {} rows", *index, rows);
  return *index < 0 ? *index + rows : *index;
}

// No rank ever holds all of a sharded table, yet it starts as it would in one process.
Parameter initial_table(int64_t rows, int64_t width, std::optional<int64_t> padding,
                        const EmbeddingOptions& options) {
  require_positive("Embedding", "num_embeddings", rows);
  const bool is_in_store =
      options.storage == StorageKind::RowSparse && options.grad_storage == StorageKind::RowSparse;
  const auto [first, count] = is_in_store ? own_rows(rows) : RowRange{0, rows};
  Tensor table = randn_rows({count, require_positive("Embedding", "embedding_dim", width)}, first);
  if (padding && *padding >= first && *padding < first + count) table[*padding - first].fill_(0);
  if (is_in_store) return Parameter::from_own_rows(std::move(table), rows, options.stays_on_host);
  return Parameter(std::move(table),
                   {options.storage, options.grad_storage, options.stays_on_host});
}

}  // namespace

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, const Options& options)
    : padding_(padding_row(options.padding_idx, num_embeddings)),
      weight(adopt_parameter("weight",
                             initial_table(num_embeddings, embedding_dim, padding_, options))) {}

Tensor Embedding::forward(const Tensor& ids) const {
  GNN_CHECK(ids.defined() && is_integer(ids.dtype()), "Embedding", "needs integer ids, got {}",
            describe(ids));
  Shape shape = ids.shape();
  shape.push_back(weight.shape()[1]);
  const Tensor flat = ids.dim() == 1 ? ids : ids.reshape({ids.numel()});
  if (!padding_) return weight[flat].reshape(shape);
  const Tensor is_padding = (flat == *padding_).to(weight.device());
  const Tensor rows = weight[flat];
  return where(is_padding.unsqueeze(-1), rows.detach(), rows).reshape(shape);
}

}  // namespace gnn
