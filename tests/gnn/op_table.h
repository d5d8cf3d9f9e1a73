#pragma once

#include <gnn/nn/module.h>

#include "tests/support/checks.h"

namespace gnn::test {

/// An op, or a module with the way to call it. scripts/op_fixtures has PyTorch's by the same name.
struct OpRow {
  std::string name;
  std::function<Tensors(const Tensors&)> call;
  std::shared_ptr<Module> module = {};
};

/// With new modules.
std::vector<OpRow> op_table();

}  // namespace gnn::test
