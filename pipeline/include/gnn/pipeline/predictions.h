#pragma once

#include <gnn/datasets/graph_dataset.h>

namespace gnn {

/// A model's outputs, with the names that its data has for the rows and the classes.
struct Predictions {
  /// The raw outputs: fp32 [rows, outputs], on the CPU.
  Tensor out;
  Task task = Task::Classification;
  /// If empty, the rows are numbered from `first_id`.
  std::vector<std::string> ids = {};
  int64_t first_id = 0;
  /// If empty, the classes are their numbers.
  std::vector<std::string> class_names = {};

  struct Csv {
    std::string text;
    /// The cells that a spreadsheet would have run as formulas, and so have an apostrophe before
    /// them, and the first of those.
    int64_t guarded_cells = 0;
    std::string first_guarded = {};
  };

  /// With a header: id, class and confidence, or for other tasks id and each output.
  Csv to_csv() const;
  /// An object a line, with the same keys. Ids and classes are strings, just as they were read.
  std::string to_jsonl() const;
};

}  // namespace gnn
