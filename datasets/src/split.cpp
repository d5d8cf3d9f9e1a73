#include "datasets/src/split.h"

#include <fmt/format.h>
#include <gnn/datasets/folds.h>
#include <gnn/indexing/gather.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>

#include <map>

#include "data/internal/draws.h"
#include "data/internal/fields.h"
#include "datasets/internal/labels.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace detail {
namespace {

/// `rows` class by class, and in a random order within each.
std::vector<int64_t> shuffled_by_class(std::vector<int64_t> rows, const Tensor& labels,
                                       uint64_t seed) {
  shuffle(rows, {RandomKey{seed, uint64_t{1} << 63}, 0});
  if (labels.is_floating()) return rows;
  const std::vector<int64_t> classes = labels.to_vector<int64_t>();
  std::map<int64_t, std::vector<int64_t>> by_class;
  for (const int64_t row : rows) by_class[classes[row]].push_back(row);
  auto next = rows.begin();
  for (const auto& entry : by_class) next = std::ranges::copy(entry.second, next).out;
  return rows;
}

/// Deals the rows of `pool` out to the masks, each time to the one furthest behind its share.
void deal(Data& data, const Tensor& pool, const std::vector<std::pair<Mask, double>>& shares,
          uint64_t seed) {
  std::vector<std::vector<bool>> masks(shares.size(), std::vector<bool>(pool.numel()));
  std::vector<double> due(shares.size());
  double total = 0;
  for (const auto& share : shares) total += share.second;
  const std::vector<int64_t> rows =
      shuffled_by_class(mask_to_index(pool).to_vector<int64_t>(), data.y, seed);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t m = 0; m < shares.size(); ++m) due[m] += shares[m].second;
    // The first rows go round, so that no mask of a tiny set stays empty.
    const size_t next = i < shares.size() ? i : std::ranges::max_element(due) - due.begin();
    due[next] -= total;
    masks[next][rows[i]] = true;
  }
  for (size_t m = 0; m < shares.size(); ++m) data.*shares[m].first.second = tensor(masks[m]);
}

void draw_missing_masks(GraphDataset& dataset, const Tensor& labelled, int64_t seed) {
  Data& data = dataset.data;
  const double training_share = dataset.has_many_graphs() ? 8 : 3;
  std::vector<std::pair<Mask, double>> shares;
  std::vector<std::string_view> names;
  Tensor pool = labelled;
  for (const Mask& mask : kMasks) {
    if ((data.*mask.second).defined()) {
      pool = pool & ~(data.*mask.second);
    } else {
      shares.emplace_back(mask, mask.second == &Data::train_mask ? training_share : 1);
      names.push_back(mask.first);
    }
  }
  if (shares.empty()) return;
  const bool takes_from_training =
      data.train_mask.defined() && sum(pool).item<int64_t>() < std::ssize(shares);
  if (takes_from_training) {
    pool = pool | data.train_mask;
    shares.emplace(shares.begin(), kMasks[0], training_share);
  }
  deal(data, pool, shares, seed);
  dataset.has_drawn_split = true;
  const auto size = [](const Tensor& mask) { return sum(mask).item<int64_t>(); };
  dataset.notes.push_back(fmt::format(
      "There is no {}, so a random one was drawn{} with seed {}: {} training, {} validation and {} "
      "test {}",
      names.size() == kMasks.size() ? "split" : fmt::format("{}", fmt::join(names, " or ")),
      takes_from_training ? " from the training rows" : "", seed, size(data.train_mask),
      size(data.val_mask), size(data.test_mask), dataset.has_many_graphs() ? "graphs" : "nodes"));
}

}  // namespace

int64_t choose_split(GraphDataset& dataset, std::string_view file, int64_t count,
                     const ReadOptions& options) {
  GNN_CHECK(options.split < count, file, "has {} split{}, counted from 0, so there is no split {}",
            count, count == 1 ? "" : "s", options.split);
  const std::string note =
      fmt::format("There are {} splits, and split {} is used", count, options.split);
  if (count > 1 && std::ranges::find(dataset.notes, note) == dataset.notes.end()) {
    dataset.notes.push_back(note);
  }
  return options.split;
}

void settle_split(GraphDataset& dataset, const ReadOptions& options) {
  Data& data = dataset.data;
  if (!data.y.defined()) return;
  const Tensor labelled = labelled_rows(data.y);
  if (const auto unknown = sum(~labelled).item<int64_t>(); unknown > 0) {
    dataset.notes.push_back(fmt::format("Unlabelled {}, left out of loss and metrics: {}",
                                        dataset.has_many_graphs() ? "graphs" : "nodes", unknown));
  }
  for (const auto& [name, field] : kMasks) {
    Tensor& mask = data.*field;
    if (!mask.defined()) continue;
    mask = mask & labelled;
    if (field != &Data::train_mask && data.train_mask.defined() &&
        any(mask & data.train_mask).item<bool>()) {
      dataset.notes.push_back(
          fmt::format("{} overlaps train_mask, which flatters its score", name));
    }
  }
  if (options.draw_split) draw_missing_masks(dataset, labelled, options.split);
}

}  // namespace detail

Tensor stratified_folds(const Tensor& labels, int64_t folds, uint64_t seed) {
  GNN_CHECK(is_integer(labels.dtype()) && labels.dim() == 1, "stratified_folds",
            "needs a vector of integer labels, got {}", detail::describe(labels));
  GNN_CHECK(folds >= 2 && folds <= labels.numel(), "stratified_folds",
            "{} labels make from 2 to {} folds, not {}", labels.numel(), labels.numel(), folds);
  std::vector<int64_t> fold_of(labels.numel());
  int64_t dealt = 0;
  for (const int64_t row :
       detail::shuffled_by_class(arange(labels.numel()).to_vector<int64_t>(), labels, seed)) {
    fold_of[row] = dealt++ % folds;
  }
  return tensor(fold_of).to(labels.device());
}

}  // namespace gnn
