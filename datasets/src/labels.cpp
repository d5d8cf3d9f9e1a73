#include "datasets/internal/labels.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <unordered_set>

#include "gnn/internal/base/names.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace detail {
namespace {

constexpr Named<Task> kTasks[] = {{"classification", Task::Classification},
                                  {"regression", Task::Regression},
                                  {"multilabel", Task::MultiLabel}};
constexpr int64_t kUnknown = -1;

bool holds_everywhere(const Tensor& values, const Tensor& condition) {
  return all(condition | isnan(values)).item<bool>();
}

bool are_whole(const Tensor& values) {
  return holds_everywhere(values, (values == floor(values)) & (abs(values) < 0x1p63));
}

bool are_flags(const Tensor& values) {
  return holds_everywhere(values, (values == 0) | (values == 1));
}

bool is_one_hot(const Tensor& values) {
  return values.size(1) > 1 && are_flags(values) && all(sum(values, 1) == 1).item<bool>();
}

/// Nobody has over a thousand classes of fewer than three rows each; they are prices or counts.
bool are_too_many_for_classes(const Tensor& values) {
  constexpr size_t kMaxClasses = 1000;
  std::vector<double> known = values.to_vector<double>();
  std::erase_if(known, [](double value) { return std::isnan(value); });
  const std::unordered_set<double> distinct(known.begin(), known.end());
  return distinct.size() > kMaxClasses && 3 * distinct.size() > known.size();
}

Task likely_task(const Tensor& values) {
  if (values.size(1) == 1) {
    return are_whole(values) && !are_too_many_for_classes(values) ? Task::Classification
                                                                  : Task::Regression;
  }
  if (is_one_hot(values)) return Task::Classification;
  return are_flags(values) ? Task::MultiLabel : Task::Regression;
}

// Below 0 means unknown, but for the usual pair of classes, -1 and 1.
void set_classes(GraphDataset& dataset, std::vector<int64_t> labels,
                 const std::vector<bool>& is_nan, ClassNumbers numbers) {
  std::vector<int64_t> classes;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (!is_nan[i]) classes.push_back(labels[i]);
  }
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  const bool keeps_negatives = (numbers != ClassNumbers::Final && classes == Shape{-1, 1}) ||
                               (numbers == ClassNumbers::Ranked && dataset.has_many_graphs());
  if (!keeps_negatives && std::erase_if(classes, [](int64_t label) { return label < 0; }) > 0 &&
      numbers != ClassNumbers::Final) {
    dataset.notes.emplace_back("Labels below 0 are read as unknown");
  }
  constexpr int64_t kManyClasses = 20;
  if (std::ssize(classes) > kManyClasses && 3 * classes.size() > labels.size()) {
    dataset.notes.push_back(fmt::format(
        "The {} labels make {} classes; if they are amounts, set the task to regression",
        labels.size(), classes.size()));
  }
  constexpr int64_t kUsualClasses = 1024;
  const bool is_ranked =
      !classes.empty() && (numbers == ClassNumbers::Ranked || classes.front() < 0 ||
                           classes.back() >= std::max(std::ssize(labels), kUsualClasses));
  for (size_t i = 0; i < labels.size(); ++i) {
    const auto place = std::ranges::lower_bound(classes, labels[i]);
    const bool is_known = !is_nan[i] && place != classes.end() && *place == labels[i];
    labels[i] = !is_known ? kUnknown : is_ranked ? place - classes.begin() : labels[i];
  }
  if (is_ranked && (classes.front() != 0 || classes.back() != std::ssize(classes) - 1)) {
    for (const int64_t label : classes) dataset.class_names.push_back(std::to_string(label));
  }
  dataset.data.y = tensor(labels);
}

}  // namespace

int64_t count_label_rows(const GraphDataset& dataset) {
  return dataset.has_many_graphs() ? dataset.data.num_graphs() : dataset.data.num_nodes();
}

Tensor labelled_rows(const Tensor& y) {
  if (!y.is_floating()) return y >= 0;
  return y.dim() == 1 ? ~isnan(y) : any(~isnan(y), 1);
}

void set_labels(GraphDataset& dataset, std::string_view file, const Tensor& labels,
                std::optional<Task> task, ClassNumbers numbers) {
  const int64_t rows = count_label_rows(dataset);
  GNN_CHECK(
      (labels.dim() == 1 || (labels.dim() == 2 && labels.size(1) > 0)) && labels.size(0) == rows,
      file, "the labels have the shape {}, and need a row for each of the {} {}",
      to_string(labels.shape()), rows, dataset.has_many_graphs() ? "graphs" : "nodes");
  const Tensor columns = labels.dim() == 1 ? labels.unsqueeze(1) : labels;
  const Tensor values = columns.to(DType::Float64).contiguous();
  const Tensor is_too_large = isinf(values.to(DType::Float32));
  GNN_CHECK(!any(is_too_large).item<bool>(), file,
            "the label of row {} is infinite, or too large for float32",
            argmax(any(is_too_large, 1), 0).item<int64_t>());
  dataset.task = task ? *task : likely_task(values);
  if (dataset.task != Task::Classification) {
    GNN_CHECK(dataset.task == Task::Regression || are_flags(values), file,
              "the task multilabel needs labels that are 0 or 1");
    dataset.data.y = values;
  } else if (is_one_hot(values)) {
    dataset.data.y = argmax(values, 1);
  } else {
    GNN_CHECK(values.size(1) == 1 && are_whole(values), file,
              "classification needs one column of whole numbers, or one-hot rows, as labels");
    const Tensor is_nan = isnan(values);
    const Tensor whole = columns.is_floating() ? where(is_nan, 0, values) : columns;
    set_classes(dataset, whole.to_vector<int64_t>(), is_nan.to_vector<bool>(), numbers);
  }
}

}  // namespace detail

std::string_view to_string(Task task) { return detail::kTasks[static_cast<size_t>(task)].first; }

Task parse_task(std::string_view name) { return choose("task", "task", name, detail::kTasks); }

}  // namespace gnn
