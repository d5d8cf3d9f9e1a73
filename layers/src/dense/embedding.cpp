#include <gnn/layers/embedding.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/random.h>

#include "gnn/src/core/tensor_impl.h"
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

Tensor initial_table(int64_t rows, int64_t width, std::optional<int64_t> padding) {
  Tensor table = randn({positive("Embedding", "num_embeddings", rows),
                        positive("Embedding", "embedding_dim", width)});
  if (padding) table[*padding].fill_(0);
  return table;
}

}  // namespace

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, const Options& options)
    : padding_(padding_row(options.padding_idx, num_embeddings)),
      weight(add_parameter("weight", initial_table(num_embeddings, embedding_dim, padding_),
                           {options.storage, options.grad_storage, options.stays_on_host})) {}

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
