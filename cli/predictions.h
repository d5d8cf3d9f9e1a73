#pragma once

#include <gnn/datasets/graph_dataset.h>

#include <functional>

namespace gnn::cli {

struct Predictions {
  /// The model's raw outputs: fp32 [rows, outputs], on the CPU.
  Tensor out;
  Task task;
  std::function<std::string(int64_t row)> id_of;
  /// If empty, the classes are their numbers.
  std::vector<std::string> class_names = {};

  /// With a header: id, class and confidence, or for other tasks id and each output.
  std::string to_csv() const;
};

}  // namespace gnn::cli
