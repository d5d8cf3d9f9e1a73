#include "importer/src/program.h"

#include <fmt/format.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "importer/src/graph/passes.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

constexpr std::string_view kModel = "ImportedModel";

void require_sizes(const ModelPort& port, const Tensor& given) {
  if (!port.shape) return;
  const auto refuse = [&](const std::string& why) {
    detail::fail(kModel, "the input {} must be {}, but is {}: {}", detail::excerpt(port.name),
                 to_string(port), to_string(given.shape()), why);
  };
  if (given.dim() != std::ssize(*port.shape)) refuse("the number of dimensions differs");
  for (int d = 0; d < given.dim(); ++d) {
    const auto& [min, max, name] = (*port.shape)[d];
    if (given.size(d) >= min && given.size(d) <= max) continue;
    refuse(min == max ? fmt::format("dimension {} was fixed at {} by the export", d, min)
                      : fmt::format("the export holds dimension {} to at {} {}", d,
                                    given.size(d) < min ? "least" : "most",
                                    given.size(d) < min ? min : max));
  }
}

/// torch.export gives two sizes one name only if the graph relies on it.
void require_equal_sizes(const OpGraph& graph, const std::vector<Tensor>& inputs) {
  std::map<std::string_view, std::pair<size_t, int>> first;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ModelPort& port = graph.inputs[i];
    for (int d = 0; port.shape && d < inputs[i].dim(); ++d) {
      const std::string& name = (*port.shape)[d].name;
      const auto [other, dim] = first.try_emplace(name, i, d).first->second;
      GNN_CHECK(name.empty() || inputs[other].size(dim) == inputs[i].size(d), kModel,
                "dimension {} of {} is {} and dimension {} of {} is {}, but they must be equal",
                dim, detail::excerpt(graph.inputs[other].name), inputs[other].size(dim), d,
                detail::excerpt(port.name), inputs[i].size(d));
    }
  }
}

void require_inputs(const OpGraph& graph, const std::vector<Tensor>& inputs) {
  std::vector<std::string> names;
  for (const ModelPort& port : graph.inputs) names.push_back(detail::excerpt(port.name));
  GNN_CHECK(inputs.size() == names.size(), kModel, "takes {} inputs, {}, but got {}", names.size(),
            fmt::join(names, ", "), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ModelPort& port = graph.inputs[i];
    GNN_CHECK(inputs[i].defined(), kModel, "the input {} is undefined", names[i]);
    const DType dtype = inputs[i].dtype();
    const bool fits = is_floating(port.dtype) || dtype == port.dtype ||
                      (dtype == DType::Int32 && port.dtype == DType::Int64);
    GNN_CHECK(fits, kModel, "the input {} must be {}, but is {}", names[i], to_string(port.dtype),
              to_string(dtype));
    require_sizes(port, inputs[i]);
  }
  if (graph.opset == 0) require_equal_sizes(graph, inputs);
}

struct Placement {
  Device device;
  DType floating;
};

/// That of the parameters. A model with none follows its inputs.
Placement placement_of(const OpGraph& graph, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& weights) {
  for (size_t i = 0; i < weights.size(); ++i) {
    if (graph.weights[i].is_parameter) return {weights[i].device(), weights[i].dtype()};
  }
  const std::vector<Tensor>& placed = weights.empty() ? inputs : weights;
  const Device device = placed.empty() ? Device() : placed[0].device();
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (graph.inputs[i].dtype == graph.floating && inputs[i].is_floating())
      return {device, inputs[i].dtype()};
  }
  return {device, graph.floating};
}

}  // namespace

Program::Program(const std::string& file, OpGraph graph) : graph_(std::move(graph)) {
  std::vector<std::string> missing = missing_ops(graph_);
  for (std::string& name : missing) name = detail::printable(name);
  GNN_CHECK(missing.empty(), file, "has ops that gnn lacks: {}; gnn::register_op adds one",
            fmt::join(missing, ", "));
  simplify(graph_);
  for (const Step& step : graph_.steps) ops_.push_back(find_op(step.op));
  last_uses_ = last_uses(graph_);
}

Tensor Program::constant_on(Device device, size_t number) const {
  const Tensor& on_host = graph_.constants[number].tensor;
  const bool stays = on_host.numel() <= (on_host.is_floating() ? 1 : kMaxDims);
  if (stays || !device.is_cuda()) return on_host;
  const std::lock_guard lock(mutex_);
  Tensor& moved = moved_constants_[{device.index(), number}];
  if (!moved.defined()) {
    moved = on_host.to(device);
    // Other threads read it on streams of their own.
    synchronize(device);
  }
  return moved;
}

void Program::run_step(size_t number, Values& values) const try {
  const Step& step = graph_.steps[number];
  if (step.condition != kNone) {
    const Value& condition = values[step.condition];
    if (!condition.defined() || condition.number().real() == 0) return;
  }
  const Values results = ops_[number]->function(Call(step, values, graph_.opset)).values;
  for (size_t i = 0; i < step.results.size(); ++i) {
    if (step.results[i] == kNone) continue;
    GNN_CHECK(i < results.size(), "a result", "number {} is missing", i);
    values[step.results[i]] = results[i];
  }
} catch (const OutOfMemory&) {
  throw;
} catch (const Error& error) {
  detail::fail(kModel, "in {}, {}", detail::printable(graph_.steps[number].op), error.what());
}

std::vector<Tensor> Program::run(const std::vector<Tensor>& inputs,
                                 const std::vector<Tensor>& weights, bool training) const {
  require_inputs(graph_, inputs);
  const auto [device, floating] = placement_of(graph_, inputs, weights);
  const Run run(device, graph_.floating, floating, training);
  const EpilogueGuard epilogues;
  Values values(graph_.value_count);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType declared = run.type_for(graph_.inputs[i].dtype), given = inputs[i].dtype();
    const bool stays_half = is_half(given) && given == run.product_type(declared);
    values[graph_.input_ids[i]] =
        inputs[i].to(device).to(stays_half ? given : declared).contiguous();
  }
  for (size_t i = 0; i < weights.size(); ++i) values[graph_.weights[i].id] = weights[i];
  for (size_t i = 0; const Constant& constant : graph_.constants)
    values[constant.id] = value_of_constant(constant_on(device, i++), constant.is_number);

  for (size_t i = 0; i < graph_.steps.size(); ++i) {
    run_step(i, values);
    for (const Id id : last_uses_[i]) values[id] = {};
  }

  std::vector<Tensor> outputs;
  outputs.reserve(graph_.outputs.size());
  for (size_t i = 0; i < graph_.outputs.size(); ++i) {
    const DType declared = graph_.outputs[i].dtype;
    const bool stays_half = is_half(declared) && declared == floating;
    const Tensor out = values[graph_.output_ids[i]].tensor();
    const Tensor typed = out.to(stays_half ? declared : run.type_for(declared)).contiguous();
    // A caller may write to an output, or keep it after the inputs are gone.
    const auto shares_memory = [&](const Tensor& kept) {
      return &detail::storage_of(kept) == &detail::storage_of(typed);
    };
    const bool is_kept = std::ranges::any_of(weights, shares_memory) ||
                         std::ranges::any_of(inputs, shares_memory) ||
                         std::ranges::any_of(graph_.constants, [&](const Constant& constant) {
                           return shares_memory(constant.tensor);
                         });
    outputs.push_back(is_kept ? typed.clone() : typed);
  }
  return outputs;
}

}  // namespace gnn::importer
