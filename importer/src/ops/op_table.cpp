#include "importer/src/ops/op_table.h"

#include <mutex>
#include <set>

#include "gnn/internal/base/check.h"

namespace gnn {
namespace importer {
namespace {

const OpTable& built_in_ops() {
  static const OpTable kTable = [] {
    OpTable table;
    for (const auto add : {add_aten_arithmetic, add_aten_layers, add_aten_shapes, add_aten_indexing,
                           add_recurrent, add_python_operators, add_onnx_arithmetic,
                           add_onnx_layers, add_onnx_shapes, add_onnx_indexing})
      add(table);
    return table;
  }();
  return kTable;
}

struct UsersOps {
  std::mutex mutex;
  OpTable table;
};

UsersOps& users_ops() {
  static UsersOps users;
  return users;
}

std::shared_ptr<const Op> find_in(const OpTable& table, std::string_view name) {
  const auto found = table.ops.find(name);
  return found != table.ops.end() ? found->second : nullptr;
}

}  // namespace

void OpTable::add(std::string_view names, Results (*function)(const Call&), bool is_deterministic) {
  const auto op = std::make_shared<const Op>(Op{function, is_deterministic});
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(' '));
    ops[std::string(prefix_) += name] = op;
    names.remove_prefix(std::min(names.size(), name.size() + 1));
  }
}

std::shared_ptr<const Op> find_op(const std::string& name) {
  if (auto op = find_in(built_in_ops(), name)) return op;
  UsersOps& users = users_ops();
  const std::lock_guard lock(users.mutex);
  if (auto op = find_in(users.table, name)) return op;
  const size_t overload = name.find('.', name.rfind(':'));
  const bool is_plain = name.find(' ') == name.npos;
  return is_plain ? find_in(users.table, name.substr(0, overload)) : nullptr;
}

std::vector<std::string> missing_ops(const OpGraph& graph) {
  std::set<std::string> missing;
  for (const Step& step : graph.steps) {
    if (find_op(step.op) == nullptr) missing.insert(step.op);
  }
  return {missing.begin(), missing.end()};
}

}  // namespace importer

void register_op(const std::string& name, ImportedOp op) {
  using namespace importer;
  GNN_CHECK(!name.empty() && op != nullptr, "register_op", "needs a name and a function");
  GNN_CHECK(find_in(built_in_ops(), name) == nullptr, "register_op", "'{}' is built in", name);
  const auto function = [op = std::move(op)](const Call& call) -> Results {
    const std::vector<Tensor> results = op(OpArguments(call));
    return Values(results.begin(), results.end());
  };
  UsersOps& users = users_ops();
  const std::lock_guard lock(users.mutex);
  users.table.ops[name] = std::make_shared<const Op>(Op{function, false});
}

}  // namespace gnn
