#include "importer/src/graph/passes.h"

#include <numeric>

#include "importer/src/ops/op_table.h"

namespace gnn::importer {
namespace {

/// These need no more memory than a product of their inputs' sizes, whatever the values are.
constexpr std::string_view kFoldable[] = {
    "Add", "Cast",      "Concat", "ConstantOfShape", "Div",   "Equal", "Gather", "Identity",
    "Mul", "Neg",       "Not",    "Reshape",         "Shape", "Size",  "Slice",  "Squeeze",
    "Sub", "Unsqueeze", "Where"};

/// Floats are left alone, since they follow the model's precision.
bool holds_sizes(DType dtype, int64_t count) { return !is_floating(dtype) && count <= kMaxDims; }

/// Undefined if the step is not one to fold.
Tensor folded(const OpGraph& graph, const Step& step, const std::vector<Value>& constants) try {
  bool can_fold = std::ranges::count(kFoldable, step.op) > 0 && step.condition == kNone &&
                  step.results.size() == 1 && step.results[0] != kNone;
  for_each_read(step, [&](Id id) { can_fold &= constants[id].defined(); });
  if (!can_fold) return {};
  const Value result = find_op(step.op)->function(Call(step, constants, graph.opset)).values.at(0);
  return holds_sizes(result.dtype(), result.numel()) ? result.in_place().contiguous() : Tensor();
} catch (const Error&) {
  // The run reports it, if it gets there.
  return {};
}

void fold_constants(OpGraph& graph) {
  const Run on_host(Device::cpu(), graph.floating, graph.floating, false);
  std::vector<Value> constants(graph.value_count);
  for (const Constant& constant : graph.constants) {
    if (holds_sizes(constant.tensor.dtype(), constant.tensor.numel()))
      constants[constant.id] = value_of_constant(constant.tensor, constant.is_number);
  }
  std::vector<Step> kept;
  for (Step& step : graph.steps) {
    const Tensor result = folded(graph, step, constants);
    if (!result.defined()) {
      kept.push_back(std::move(step));
      continue;
    }
    graph.constants.push_back({step.results[0], result});
    constants[step.results[0]] = value_of_constant(result, false);
  }
  graph.steps = std::move(kept);
}

// PyG's layers each add the same self-loops and compute the same degrees.
void merge_equal_steps(OpGraph& graph) {
  std::vector<Id> replacements(graph.value_count);
  std::iota(replacements.begin(), replacements.end(), 0);
  std::map<std::tuple<std::string, std::vector<Argument>, Id, size_t>, size_t> first;
  std::vector<Step> kept;
  for (Step& step : graph.steps) {
    for_each_read(step, [&](Id& id) { id = replacements[id]; });
    const bool is_whole = std::ranges::count(step.results, kNone) == 0;
    if (is_whole && find_op(step.op)->is_deterministic) {
      const auto [known, is_new] = first.try_emplace(
          {step.op, step.arguments, step.condition, step.results.size()}, kept.size());
      for (size_t i = 0; !is_new && i < step.results.size(); ++i)
        replacements[step.results[i]] = kept[known->second].results[i];
      if (!is_new) continue;
    }
    kept.push_back(std::move(step));
  }
  for (Id& id : graph.output_ids) id = replacements[id];
  graph.steps = std::move(kept);
}

/// A step with no results is an assertion, and stays.
void drop_unused(OpGraph& graph) {
  std::vector<bool> is_used(graph.value_count);
  for (const Id id : graph.output_ids) is_used[id] = true;
  std::vector<Step> kept;
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    bool is_needed = step->results.empty();
    for (Id& id : step->results) {
      if (id != kNone && !is_used[id]) id = kNone;
      is_needed |= id != kNone;
    }
    if (!is_needed) continue;
    for_each_read(*step, [&](Id id) { is_used[id] = true; });
    kept.push_back(std::move(*step));
  }
  std::ranges::reverse(kept);
  graph.steps = std::move(kept);
  std::erase_if(graph.constants, [&](const Constant& constant) { return !is_used[constant.id]; });
}

}  // namespace

void simplify(OpGraph& graph) {
  fold_constants(graph);
  merge_equal_steps(graph);
  drop_unused(graph);
}

std::vector<std::vector<Id>> last_uses(const OpGraph& graph) {
  std::vector<bool> is_read_later(graph.value_count);
  for (const Id id : graph.output_ids) is_read_later[id] = true;
  std::vector<std::vector<Id>> last(graph.steps.size());
  for (size_t i = graph.steps.size(); i-- > 0;) {
    for_each_read(graph.steps[i], [&](Id id) {
      if (!is_read_later[id]) last[i].push_back(id);
      is_read_later[id] = true;
    });
  }
  return last;
}

}  // namespace gnn::importer
