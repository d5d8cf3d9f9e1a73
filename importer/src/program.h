#pragma once

#include <mutex>

#include "importer/src/ops/op_table.h"

namespace gnn::importer {

/// An op graph that is ready to run. It holds no weights.
class Program {
 public:
  /// Throws, in the name of `file`, if an op is missing.
  Program(const std::string& file, OpGraph graph);

  /// Its weights' tensors are undefined.
  const OpGraph& graph() const { return graph_; }

  /// `weights` is in the order of the graph's.
  std::vector<Tensor> run(const std::vector<Tensor>& inputs, const std::vector<Tensor>& weights,
                          bool training) const;

 private:
  void run_step(size_t number, Values& values) const;
  /// The larger constants move to each device once.
  Tensor constant_on(Device device, size_t number) const;

  OpGraph graph_;
  std::vector<std::shared_ptr<const Op>> ops_;
  std::vector<std::vector<Id>> last_uses_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<int, size_t>, Tensor> moved_constants_;
};

}  // namespace gnn::importer
