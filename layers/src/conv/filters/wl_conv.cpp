#include <gnn/indexing/count.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/conv/wl_conv.h>
#include <gnn/linalg/geometry.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <algorithm>

namespace gnn {

Tensor WLConv::forward(const Tensor& x, const EdgeIndex& edges) {
  const bool is_one_hot = x.defined() && x.dim() == 2;
  require(x.defined() &&
              (is_one_hot ? all(((x == 0) | (x == 1)) & (sum(x != 0, 1, true) == 1)).item<bool>()
                          : x.dim() == 1 && is_integer(x.dtype())) &&
              x.size(0) == edges.num_nodes(),
          "WLConv", "needs an integer or a one-hot row for each of {} nodes, got {}",
          edges.num_nodes(), x);
  const auto old = (is_one_hot ? argmax(x, 1) : x).to_vector<int64_t>();
  const auto sources = edges.source().to_vector<int64_t>();
  const auto targets = edges.target().to_vector<int64_t>();
  std::vector<std::vector<int64_t>> seen(old.size());
  for (size_t e = 0; e < sources.size(); ++e) seen[targets[e]].push_back(old[sources[e]]);
  std::vector<int64_t> refined(old.size());
  for (size_t i = 0; i < old.size(); ++i) {
    std::ranges::sort(seen[i]);
    seen[i].insert(seen[i].begin(), old[i]);
    refined[i] = colors_.try_emplace(std::move(seen[i]), std::ssize(colors_)).first->second;
  }
  return tensor(refined).to(x.device());
}

Tensor WLConv::histogram(const Tensor& x, const Tensor& batch, bool norm) const {
  require_batch("WLConv", x, batch);
  const int64_t colors = std::ssize(colors_);
  require(x.dim() == 1 && is_integer(x.dtype()) && all((x >= 0) & (x < colors)).item<bool>(),
          "WLConv", "a histogram needs colours that this layer gave, below {}", colors);
  const int64_t graphs = !batch.defined() ? 1 : x.numel() > 0 ? amax(batch).item<int64_t>() + 1 : 0;
  const Tensor bins = batch.defined() ? batch.to(DType::Int64) * colors + x : x;
  const Tensor counts = bincount(bins, {}, graphs * colors).reshape({graphs, colors});
  return norm ? normalize(counts.to(DType::Float32)) : counts;
}

}  // namespace gnn
