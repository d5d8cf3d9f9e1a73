#include "importer/src/graph/op_graph.h"

#include <fmt/format.h>

#include <set>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/stored_numbers.h"

namespace gnn {

std::string to_string(const ModelPort& port) {
  if (!port.shape) return std::string(to_string(port.dtype));
  std::vector<std::string> sizes;
  for (const ModelPort::Size& size : *port.shape) {
    const bool is_plain =
        !size.name.empty() && size.name.size() <= 40 &&
        std::ranges::all_of(size.name, [](char c) { return c >= ' ' && c <= '~'; });
    sizes.push_back(size.min == size.max ? std::to_string(size.min) : is_plain ? size.name : "?");
  }
  return fmt::format("{} [{}]", to_string(port.dtype), fmt::join(sizes, ", "));
}

namespace importer {

Id GraphBuilder::new_id() {
  constexpr Id kMostValues = 10 * kMostSteps;
  GNN_CHECK(graph.value_count < kMostValues, file, "has more than the limit of {} values",
            kMostValues);
  return graph.value_count++;
}

Id GraphBuilder::add_input(ModelPort port) {
  graph.inputs.push_back(std::move(port));
  return graph.input_ids.emplace_back(new_id());
}

void GraphBuilder::add_output(ModelPort port, Id id) {
  graph.outputs.push_back(std::move(port));
  graph.output_ids.push_back(id);
}

Id GraphBuilder::add_small(const Tensor& tensor, bool is_number) {
  std::string key =
      fmt::format("{} {} {}", is_number, to_string(tensor.dtype()), to_string(tensor.shape()));
  detail::append_elements(key, tensor);
  const auto [known, is_new] = small_constants_.try_emplace(key);
  if (is_new)
    known->second = graph.constants.emplace_back(Constant{new_id(), tensor, is_number}).id;
  return known->second;
}

Id GraphBuilder::add_constant(const Tensor& tensor) {
  if (tensor.numel() <= kMaxDims) return add_small(tensor, false);
  return graph.constants.emplace_back(Constant{new_id(), tensor}).id;
}

Id GraphBuilder::add_number(const Operand& number) {
  return add_small(number.is_integer() ? tensor(std::vector{number.integer()}, {})
                                       : tensor(std::vector{number.real()}, {}),
                   true);
}

Id GraphBuilder::add_bool(bool truth) { return add_small(tensor(std::vector{truth}, {}), true); }

std::vector<Id> GraphBuilder::add_step(Step step, size_t results) {
  GNN_CHECK(graph.steps.size() < kMostSteps, file, "has more than the limit of {} ops", kMostSteps);
  for (size_t i = 0; i < results; ++i) step.results.push_back(new_id());
  return graph.steps.emplace_back(std::move(step)).results;
}

OpGraph GraphBuilder::finish() {
  GNN_CHECK(!graph.outputs.empty(), file, "has no output that is a tensor");
  std::set<std::string_view> names;
  std::optional<DType> floating;
  for (const Weight& weight : graph.weights) {
    GNN_CHECK(!weight.name.empty() && names.insert(weight.name).second, file,
              "is damaged: the name {} of a weight is empty or taken",
              detail::excerpt(weight.name));
    GNN_CHECK(weight.tensor.is_floating() || !weight.is_parameter, file,
              "is damaged: the parameter {} is not floating", detail::excerpt(weight.name));
    if (!floating && weight.is_parameter) floating = weight.tensor.dtype();
  }
  for (const ModelPort& input : graph.inputs) {
    if (!floating && is_floating(input.dtype)) floating = input.dtype;
  }
  graph.floating = floating.value_or(DType::Float32);
  return std::move(graph);
}

}  // namespace importer
}  // namespace gnn
