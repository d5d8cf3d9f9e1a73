#pragma once

// What makes the scores of a saved model comparable: the same test nodes, and the same classes.

#include <gnn/datasets/graph_dataset.h>

namespace gnn {

/// Which part of the split each node is in, by its id, or each of many graphs, by its place.
class NodeSplit {
 public:
  static NodeSplit of(const GraphDataset& dataset);

  /// Replaces the masks, whatever the order of the rows. New nodes are in no part. If that would
  /// leave a part empty, the data is other data: it returns false, and changes nothing.
  bool apply_to(GraphDataset& dataset) const;

  std::string to_json() const;
  static NodeSplit from_json(std::string_view text);

 private:
  /// Empty if the rows are numbered from `first_id_`.
  std::vector<std::string> ids_;
  int64_t first_id_ = 0;
  /// A letter for each: '0', '1' and '2' for training, validation and test, and '-' for none.
  std::string parts_;
};

/// Numbers the dataset's classes as a model with these `classes` does, whose `class_names` are
/// empty if they are the numbers. Throws if it has a class that the model lacks.
void renumber_classes(GraphDataset& dataset, int64_t classes,
                      const std::vector<std::string>& class_names);

}  // namespace gnn
