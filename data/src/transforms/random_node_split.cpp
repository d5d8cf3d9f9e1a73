#include <gnn/base/choose.h>
#include <gnn/data/transforms/random_node_split.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "data/internal/draws.h"
#include "data/src/transforms/parts.h"
#include "gnn/internal/core/generator.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kSplitOp = "RandomNodeSplit";

enum class Rest { Trains, Tests, Unused };
constexpr Named<Rest> kSplits[] = {
    {"train_rest", Rest::Trains}, {"test_rest", Rest::Tests}, {"random", Rest::Unused}};

std::vector<int64_t> labelled_nodes(const Data& data) {
  const Tensor& y = data.y;
  if (!y.defined()) return arange(data.num_nodes()).to_vector<int64_t>();
  require(y.dim() > 0 && y.size(0) == data.num_nodes(), kSplitOp,
          "y needs a row for each of the {} nodes, and is {}", data.num_nodes(), y);
  const Tensor is_known = y.is_floating() ? ~isnan(y) : y.to(DType::Int64) >= 0;
  return mask_to_index(y.dim() == 1 ? is_known : any(flatten(is_known, 1), 1)).to_vector<int64_t>();
}

/// Takes the first of each class out of `nodes`.
std::vector<int64_t> take_from_each_class(const Tensor& y, int64_t count,
                                          std::vector<int64_t>& nodes) {
  require(y.defined() && !y.is_floating() && y.numel() == y.size(0), kSplitOp,
          "a count for each class needs one integer label for each node, got {}", y);
  const std::vector<int64_t> classes = y.to_vector<int64_t>();
  std::map<int64_t, int64_t> seen;
  std::vector<int64_t> taken, left;
  for (const int64_t node : nodes) (seen[classes[node]]++ < count ? taken : left).push_back(node);
  nodes = left;
  return taken;
}

Data with_random_masks(Data data, const RandomNodeSplitOptions& options, Rest rest) {
  const RandomKey key = options.seed ? key_of_seed(*options.seed) : reserve_random_calls(1);
  const std::vector<int64_t> labelled = labelled_nodes(data);
  const auto count_of = [&](double given) {
    const auto all = static_cast<double>(labelled.size());
    return static_cast<int64_t>(given < 1 ? std::nearbyint(given * all) : std::min(given, 1e18));
  };
  const int64_t val = count_of(options.num_val), splits = options.num_splits;
  const int64_t test = rest == Rest::Tests ? 0 : count_of(options.num_test);

  // Each node's place in kMasks, or -1.
  std::vector<int64_t> parts(data.num_nodes() * splits, -1);
  for (int64_t split = 0; split < splits; ++split) {
    std::vector<int64_t> nodes = labelled;
    shuffle(nodes, Draws(key, 2 * split));
    if (rest != Rest::Trains) {
      for (const int64_t node : take_from_each_class(data.y, options.num_train_per_class, nodes))
        parts[node * splits + split] = 0;
      // The rare classes have lost their early nodes.
      shuffle(nodes, Draws(key, 2 * split + 1));
    }
    require(val + test + (rest == Rest::Unused ? 0 : 1) <= std::ssize(nodes), kSplitOp,
            "{} nodes are too few for {} to validate, {} to test{}; lower num_val and num_test",
            nodes.size(), val, test, rest == Rest::Unused ? "" : " and a rest");
    const int64_t of_rest = rest == Rest::Trains ? 0 : rest == Rest::Tests ? 2 : -1;
    for (int64_t i = 0; i < std::ssize(nodes); ++i)
      parts[nodes[i] * splits + split] = i < val ? 1 : i < val + test ? 2 : of_rest;
  }
  const Tensor all =
      (splits == 1 ? tensor(parts) : tensor(parts, {data.num_nodes(), splits})).to(device_of(data));
  for (size_t part = 0; part < kMasks.size(); ++part)
    data.*kMasks[part].second = all == static_cast<int64_t>(part);
  return data;
}

}  // namespace

RandomNodeSplit::RandomNodeSplit(const RandomNodeSplitOptions& options)
    : Transform([options, rest = choose(kSplitOp, "split", options.split, kSplits)](Data data) {
        return with_random_masks(std::move(data), options, rest);
      }) {
  require(options.num_splits >= 1 && options.num_splits <= 1 << 16, kSplitOp,
          "num_splits must be in [1, 65536], got {}", options.num_splits);
  require(options.num_val >= 0 && options.num_test >= 0 && options.num_train_per_class >= 0,
          kSplitOp, "the counts must not be negative");
}

}  // namespace gnn
