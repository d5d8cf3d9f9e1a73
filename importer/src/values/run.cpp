#include "importer/src/values/run.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn::importer {
namespace {

thread_local Run* current_run = nullptr;

}  // namespace

Run::Run(Device device, DType in_file, DType weights, bool training)
    : device_(device),
      in_file_(in_file),
      weights_(weights),
      training_(training),
      outer_(std::exchange(current_run, this)) {}

Run::~Run() { current_run = outer_; }

Run& Run::current() { return *current_run; }

DType Run::type_for(DType in_file) const {
  if (!is_floating(in_file)) return in_file;
  const bool follows = in_file == in_file_ || (weights_ == DType::Float64 && in_file_ != weights_);
  return follows ? default_floating() : in_file;
}

DType Run::product_type(DType factor) const {
  if (factor == DType::Float64) return factor;
  return autocast_.value_or(is_half(weights_) ? weights_ : factor);
}

Tensor Run::checked_index(const Tensor& index, int64_t size, bool wraps) {
  GNN_CHECK(is_integer(index.dtype()), "an index", "must hold integers, but is {}",
            to_string(index.dtype()));
  const auto key = [&](bool is_wrapped) {
    return std::tuple(index.raw_data(), index.numel(), index.numel() > 1 ? index.strides()[0] : 1,
                      size, is_wrapped);
  };
  for (const bool is_wrapped : {false, wraps}) {
    if (const auto known = indices_.find(key(is_wrapped)); known != indices_.end())
      return known->second.second;
  }
  const int64_t least = wraps && index.numel() > 0 ? amin(index).item<int64_t>() : 0;
  GNN_CHECK(least >= -size, "an index", "{} is outside [0, {})", least, size);
  const Tensor from_start = least < 0 ? where(index < 0, index + size, index) : index;
  const Tensor checked = detail::Groups::of("an index", from_start.to(device_), size)->index();
  return indices_.emplace(key(least < 0), std::pair(index, checked)).first->second.second;
}

EdgeIndex Run::edges(const Endpoints& sources, const Endpoints& targets) {
  for (const EdgeIndex& known : graphs_) {
    for (const EdgeIndex& graph : {known, known.reversed()}) {
      if (is_same_index(graph.source(), sources.index) && graph.num_sources() == sources.nodes &&
          is_same_index(graph.target(), targets.index) && graph.num_targets() == targets.nodes)
        return graph;
    }
  }
  return graphs_.emplace_back(
      SparsePattern(targets.index, sources.index, targets.nodes, sources.nodes));
}

}  // namespace gnn::importer
