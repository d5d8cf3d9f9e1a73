#include "sparse/src/tiles/schedule.h"

#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>

namespace gnn::detail::expr {
namespace {

using Step = Schedule::Step;
using Inputs = std::array<Value, 3>;

/// Lists the steps. Here an instruction's `in` are the numbers of earlier steps.
class StepList {
 public:
  explicit StepList(const std::vector<Result>& results) {
    for (const Result& result : results) {
      count_uses(result.value);
      count_uses(result.factor);
    }
    // A result is made as early as it can be, so that its inputs' slots come free.
    std::vector<size_t> order(results.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) {
      return std::pair(std::max(results[i].value->depth, depth_of(results[i].factor)), i);
    });
    for (const size_t i : order) add_result(results[i], i);
  }

  std::vector<Step> steps;

 private:
  static int depth_of(const Value& value) { return value.defined() ? value->depth : -1; }

  void count_uses(const Value& value) {
    if (!value.defined() || uses_[value.get()]++ > 0) return;
    for (const Value& input : value->inputs) count_uses(input);
  }

  bool is_used_once(const Value& value) const { return uses_.at(value.get()) == 1; }

  /// The two factors, if a sum can multiply them itself.
  Inputs as_factors(const Value& value) const {
    const auto& [a, b, c] = value->inputs;
    const bool joins = value->applies<functor::Multiply>() && is_used_once(value) &&
                       !a->is_shared && !b->is_shared;
    return joins ? value->inputs : Inputs{value};
  }

  /// The product and what is added to it, if the value is no more than that.
  std::optional<std::pair<Value, Value>> as_product(const Value& value) const {
    if (value->op == Op::Product) return std::pair(value, Value());
    for (int i = 0; i < 2 && value->applies<functor::Add>(); ++i) {
      const Value& term = value->inputs[i];
      const Value& other = value->inputs[1 - i];
      // A shared addend is read as one row of the product.
      const bool fits = !other->is_shared || term->width == term->count;
      if (term->op == Op::Product && is_used_once(term) && fits) return std::pair(term, other);
    }
    return {};
  }

  static Step step_of(const Value& node) {
    Step step{{.op = static_cast<TileOp>(node->op),
               .side = node->side,
               .function = static_cast<uint8_t>(node->function.index()),
               .is_transposed = node->is_transposed,
               .width = static_cast<int32_t>(node->width),
               .of = {.count = static_cast<int32_t>(node->count),
                      .inner = static_cast<int32_t>(node->inner),
                      .shift = static_cast<int32_t>(node->shift),
                      .constant = node->constant}},
              node->tensor};
    if (node->op == Op::DropFactors) step.instruction.mask = node->mask;
    step.is_shared = node->is_shared;
    return step;
  }

  int append(Step step, const Inputs& inputs) {
    TileInstruction& instruction = step.instruction;
    // The deepest first, so that no value waits in the tile while it is computed.
    std::array order = {0, 1, 2};
    std::ranges::sort(order, {}, [&](int i) { return std::pair(-depth_of(inputs[i]), i); });
    for (const int i : order) {
      if (!inputs[i].defined()) break;
      instruction.of.in[i] = step_for(inputs[i]);
      if (!inputs[i]->is_shared || step.is_shared) continue;
      if (instruction.op == TileOp::Map || (instruction.op == TileOp::Product && i == 1)) {
        instruction.shared_inputs |= 1U << i;
      } else {
        instruction.of.in[i] = append(
            {{.op = TileOp::Map, .width = static_cast<int32_t>(inputs[i]->width)}}, {inputs[i]});
      }
    }
    steps.push_back(std::move(step));
    return static_cast<int>(steps.size()) - 1;
  }

  int step_for(const Value& value) {
    if (const auto known = numbers_.find(value.get()); known != numbers_.end())
      return known->second;
    if (value->op != Op::Load && value->op != Op::Constant)
      return numbers_[value.get()] = add(value);
    const auto key = value->op == Op::Load
                         ? std::pair(reinterpret_cast<uint64_t>(&TensorImpl::of(value->tensor)),
                                     -1 - static_cast<int64_t>(value->side))
                         : std::pair(std::bit_cast<uint64_t>(value->constant), value->width);
    const auto [leaf, is_new] = leaves_.try_emplace(key, steps.size());
    if (is_new) steps.push_back(step_of(value));
    return leaf->second;
  }

  int add(const Value& value) {
    const auto& [a, b, c] = value->inputs;
    const bool has_relu = value->applies<functor::Relu>() && is_used_once(a);
    if (const auto terms = as_product(has_relu ? a : value)) {
      Step step = step_of(terms->first);
      step.instruction.applies_relu = has_relu;
      return append(step, {terms->first->inputs[0], terms->second});
    }
    if (value->applies<functor::Multiply>() && !a->is_shared && !b->is_shared) {
      if (b->op == Op::Repeat) return append(step_of(b), {b->inputs[0], a});
      if (a->op == Op::Repeat) return append(step_of(a), {a->inputs[0], b});
    }
    return append(step_of(value), value->op == Op::Sum ? as_factors(a) : value->inputs);
  }

  void add_result(const Result& result, size_t number) {
    Step step{
        {.dtype = result.dtype, .width = static_cast<int32_t>(result.value->width)}, {}, number};
    TileInstruction& instruction = step.instruction;
    Inputs inputs = {result.value, result.factor};
    if (result.factor.defined()) {
      instruction.op = TileOp::Outer;
      instruction.of.count = static_cast<int32_t>(result.shape[0]);
      instruction.of.inner = static_cast<int32_t>(result.shape[1]);
    } else if (result.side == Side::Shared) {
      instruction.op = TileOp::SumOfAll;
      inputs = as_factors(result.value);
    } else {
      instruction.op = result.side == Side::Entry ? TileOp::Store : TileOp::SumByGroup;
    }
    append(step, inputs);
  }

  std::unordered_map<const Node*, int> uses_, numbers_;
  std::map<std::pair<uint64_t, int64_t>, int> leaves_;
};

/// The numbers of a step's inputs.
std::span<int32_t> inputs_of(Step& step) {
  if (step.instruction.op == TileOp::DropFactors) return {};
  auto& in = step.instruction.of.in;
  return {in, std::ranges::find(in, TileOperands::kNone)};
}

}  // namespace

Schedule::Schedule(const std::vector<Result>& results) : steps(StepList(results).steps) {
  std::vector<size_t> last_use(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const int input : inputs_of(steps[i])) last_use[input] = i;
  }
  // The slot that came free last is the likeliest to be in cache.
  std::vector<int32_t> free_slots;
  const auto take_slot = [&](const Step& step) {
    const auto fits = [&](int32_t slot) { return slots[slot].width == step.instruction.width; };
    const auto found = std::find_if(free_slots.rbegin(), free_slots.rend(), fits);
    if (step.is_shared || found == free_slots.rend()) {
      slots.push_back({step.instruction.width, step.is_shared});
      return static_cast<int32_t>(slots.size()) - 1;
    }
    const int32_t slot = *found;
    free_slots.erase(std::next(found).base());
    return slot;
  };
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    const TileOp op = step.instruction.op;
    const bool works_in_place = op == TileOp::Map || op == TileOp::Repeat || op == TileOp::Center;
    if (!step.result && !works_in_place) step.instruction.out = take_slot(step);
    for (int32_t& input : inputs_of(step)) {
      const bool ends = last_use[input] == i && !steps[input].is_shared;
      if (ends) last_use[input] = 0;
      input = steps[input].instruction.out;
      if (ends) free_slots.push_back(input);
    }
    if (works_in_place) step.instruction.out = take_slot(step);
  }
  std::vector<Step> shared;
  std::ranges::copy_if(steps, std::back_inserter(shared), &Step::is_shared);
  std::erase_if(steps, [](const Step& step) { return step.is_shared; });
  steps.insert(steps.begin(), shared.begin(), shared.end());
}

}  // namespace gnn::detail::expr
