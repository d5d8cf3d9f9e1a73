#include <gnn/nn/module.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/nn/parameter_state.h"

namespace gnn {

void Module::visit(const std::string& prefix,
                   const std::function<void(const std::string&, const Module&)>& body) const {
  body(prefix, *this);
  for (const auto& [name, child] : children_) child->visit(prefix + name + '.', body);
}

std::vector<std::pair<std::string, Parameter>> Module::named_parameters() const {
  std::vector<std::pair<std::string, Parameter>> all;
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const auto& [name, parameter] : module.parameters_) {
      all.emplace_back(prefix + name, parameter);
    }
  });
  return all;
}

std::vector<Parameter> Module::parameters() const {
  std::vector<Parameter> all;
  for (const auto& [name, parameter] : named_parameters()) all.push_back(parameter);
  return all;
}

std::vector<std::pair<std::string, Tensor>> Module::named_buffers() const {
  std::vector<std::pair<std::string, Tensor>> all;
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const Buffer& buffer : module.buffers_) {
      if (buffer.tensor) all.emplace_back(prefix + buffer.name, *buffer.tensor);
    }
  });
  return all;
}

std::vector<std::pair<std::string, std::string>> Module::named_aliases() const {
  std::vector<std::pair<std::string, std::string>> all;
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const auto& [alias, name] : module.aliases_)
      all.emplace_back(prefix + alias, prefix + name);
  });
  return all;
}

void Module::requires_grad_(bool required) const {
  for (const Parameter& parameter : parameters()) parameter.requires_grad_(required);
}

void Module::zero_grad() const {
  for (const Parameter& parameter : parameters()) parameter.zero_grad();
}

void Module::to(Device device) {
  for (const auto& [name, parameter] : parameters_) parameter.to(device);
  for (const Buffer& buffer : buffers_) buffer.move(device);
  device_ = device;
  for (const auto& [name, child] : children_) child->to(device);
}

void Module::to(DType dtype) {
  GNN_CHECK(is_floating(dtype), "Module::to", "needs a floating type, got {}", to_string(dtype));
  for (const auto& [name, parameter] : parameters_) parameter.to(dtype);
  for (const Buffer& buffer : buffers_) buffer.cast(dtype);
  for (const auto& [name, child] : children_) child->to(dtype);
}

void Module::train(bool on) {
  // Threads that share a model may each ask for the mode that it is in.
  if (training_ != on) training_ = on;
  for (const auto& [name, child] : children_) child->train(on);
}

Parameter Module::add_parameter(std::string name, Tensor value, const ParameterOptions& options) {
  return adopt_parameter(std::move(name), Parameter(std::move(value), options));
}

Parameter Module::add_deferred_parameter(std::string name, Shape shape,
                                         const ParameterOptions& options) {
  return adopt_parameter(std::move(name), Parameter::deferred(std::move(shape), options));
}

Parameter Module::adopt_parameter(std::string name, const Parameter& parameter) {
  take_name(name);
  detail::ParameterState::of(parameter).name = name;
  return parameters_.emplace_back(std::move(name), parameter).second;
}

Tensor& Module::add_statistic(std::string name, const Tensor& value) {
  Tensor& held = add_buffer(std::move(name), value);
  buffers_.back().cast = [](DType) {};
  return held;
}

void Module::add_child(std::string name, std::shared_ptr<Module> child) {
  GNN_CHECK(child != nullptr, "Module", "the part '{}' is null", name);
  take_name(name);
  for (const auto& [inner, parameter] : child->named_parameters()) {
    detail::ParameterState::of(parameter).name = fmt::format("{}.{}", name, inner);
  }
  children_.emplace_back(std::move(name), std::move(child));
}

void Module::add_alias(const std::string& name, const std::string& child) {
  const auto found =
      std::ranges::find(children_, child, [](const auto& part) { return part.first; });
  GNN_CHECK(found != children_.end(), "Module", "there is no part '{}' to name again", child);
  take_name(name);
  for (const auto& [inner, parameter] : found->second->named_parameters()) {
    aliases_.emplace_back(fmt::format("{}.{}", name, inner), fmt::format("{}.{}", child, inner));
  }
}

void Module::add_buffer(Buffer buffer) {
  take_name(buffer.name);
  buffers_.push_back(std::move(buffer));
}

void Module::take_name(const std::string& name) {
  const bool taken = !name.empty() && !names_.insert(name).second;
  GNN_CHECK(!name.empty() && !taken, "Module", "the name '{}' is {}; each part needs its own", name,
            taken ? "taken" : "empty");
}

}  // namespace gnn
