#pragma once

#include <gnn/datasets/graph_dataset.h>

namespace gnn::detail {

/// The nodes of one graph, or the graphs of many.
int64_t count_label_rows(const GraphDataset& dataset);

/// A mask of the rows of `y` that hold any label.
Tensor labelled_rows(const Tensor& y);

enum class ClassNumbers {
  Final,   ///< as Kept, and -1 is unknown even beside 1 alone
  Kept,    ///< as saved arrays have them; a model's outputs may already follow them
  Ranked,  ///< the smallest label becomes class 0, and so on
};

/// Sets `y`, the task and the class names from a file's labels: [n] or [n, columns] of any type.
void set_labels(GraphDataset& dataset, std::string_view file, const Tensor& labels,
                std::optional<Task> task, ClassNumbers numbers);

}  // namespace gnn::detail
