#pragma once

#include <gnn/autograd/record.h>
#include <gnn/core/operand.h>

namespace gnn::detail {

/// Like Saved, for what may also be a number.
class SavedOperand {
 public:
  explicit SavedOperand(const Operand& operand) : operand_(operand), guard_(operand.tensor()) {}
  const Operand& get() const {
    guard_.get();
    return operand_;
  }

 private:
  Operand operand_;
  Saved guard_;
};

}  // namespace gnn::detail
