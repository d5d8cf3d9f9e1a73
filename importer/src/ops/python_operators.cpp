// Sizes, the Python arithmetic on them, and the assertions that torch.export makes about them.

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/shared_ops.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

Value as_python_number(const Value& x) {
  return x.dtype() == DType::Bool ? Value::of_bool(x.integer() != 0) : number(x.number());
}

/// In int64 or in double, as Python computes, whatever the model's precision.
template <TensorFunction kFunction, bool kGivesFloat = false>
Results on_numbers(const Call& c) {
  const auto is_mask = [&](int side) { return c[side].dtype() == DType::Bool; };
  const DType dtype = kGivesFloat || c[0].is_floating() || c[1].is_floating() ? DType::Float64
                      : is_mask(0) && is_mask(1)                              ? DType::Bool
                                                                              : DType::Int64;
  return as_python_number(combine(Value::filled({}, c[0].number(), dtype),
                                  Value::filled({}, c[1].number(), dtype), kFunction));
}

Results whole_number(const Call& c, double (*rounded)(double)) {
  if (!c[0].is_floating()) return number(c.integer(0));
  return as_python_number(Value::filled({}, rounded(c.number(0)), DType::Int64));
}

Results check(const Call& c) {
  GNN_CHECK(all(c[0].in_place()).item<bool>(), "a check of the model", "{}",
            detail::printable(c.text("assert_msg", "it fails").substr(0, 300)));
  return {};
}

}  // namespace

void add_python_operators(OpTable& table) {
  table.start("python::");
  table.add("add", on_numbers<(gnn::operator+)>);
  table.add("sub", on_numbers<(gnn::operator-)>);
  table.add("mul and_", on_numbers<(gnn::operator*)>);
  table.add("truediv", on_numbers<(gnn::operator/), true>);
  table.add("floordiv", on_numbers<floor_divide>);
  table.add("mod", on_numbers<remainder>);
  table.add("sym_max or_", on_numbers<maximum>);
  table.add("sym_min", on_numbers<minimum>);
  table.add("eq", on_numbers<(gnn::operator==)>);
  table.add("ne", on_numbers<(gnn::operator!=)>);
  table.add("lt", on_numbers<(gnn::operator<)>);
  table.add("le", on_numbers<(gnn::operator<=)>);
  table.add("gt", on_numbers<(gnn::operator>)>);
  table.add("ge", on_numbers<(gnn::operator>=)>);
  table.add("pow", [](const Call& c) -> Results {
    const bool is_whole = !c[0].is_floating() && !c[1].is_floating() && c.integer(1) >= 0;
    return as_python_number(Value::filled({}, std::pow(c.number(0), c.number(1)),
                                          is_whole ? DType::Int64 : DType::Float64));
  });
  table.add("neg", [](const Call& c) -> Results {
    return c[0].is_floating() ? number(-c.number(0)) : as_python_number(number(0) - c[0]);
  });
  table.add("pos", [](const Call& c) -> Results { return c[0]; });
  table.add("sym_not", [](const Call& c) -> Results { return Value::of_bool(!c.flag(0)); });
  table.add("sym_ite", [](const Call& c) -> Results { return c[c.flag(0) ? 1 : 2]; });
  table.add("sym_float", [](const Call& c) -> Results { return number(c.number(0)); });
  table.add("sym_sqrt _sym_sqrt",
            [](const Call& c) -> Results { return number(std::sqrt(c.number(0))); });
  table.add("sym_int trunc", [](const Call& c) { return whole_number(c, std::trunc); });
  table.add("floor", [](const Call& c) { return whole_number(c, std::floor); });
  table.add("ceil", [](const Call& c) { return whole_number(c, std::ceil); });

  table.start("aten::");
  table.add("sym_size.int",
            [](const Call& c) -> Results { return number(c[0].size(c.integer("dim"))); });
  table.add("sym_numel", [](const Call& c) -> Results { return number(c[0].numel()); });
  table.add("item _local_scalar_dense",
            [](const Call& c) -> Results { return as_python_number(c[0]); });
  table.add("_assert_scalar _assert_async _assert_async.msg", check);
  // The assertion that follows one says the same.
  table.add("sym_constrain_range sym_constrain_range_for_size",
            [](const Call&) { return Results(); });
}

}  // namespace gnn::importer
