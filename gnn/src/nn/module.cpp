#include <gnn/nn/module.h>

#include "gnn/src/base/check.h"

namespace gnn {

std::vector<std::pair<std::string, Parameter>> Module::named_parameters() const {
  auto all = parameters_;
  for (const auto& [prefix, child] : children_) {
    for (const auto& [name, parameter] : child->named_parameters()) {
      all.emplace_back(fmt::format("{}.{}", prefix, name), parameter);
    }
  }
  return all;
}

std::vector<Parameter> Module::parameters() const {
  std::vector<Parameter> all;
  for (const auto& [name, parameter] : named_parameters()) all.push_back(parameter);
  return all;
}

std::vector<std::pair<std::string, Tensor>> Module::named_buffers() const {
  std::vector<std::pair<std::string, Tensor>> all;
  for (const Buffer& buffer : buffers_) {
    if (buffer.tensor) all.emplace_back(buffer.name, *buffer.tensor);
  }
  for (const auto& [prefix, child] : children_) {
    for (const auto& [name, buffer] : child->named_buffers()) {
      all.emplace_back(fmt::format("{}.{}", prefix, name), buffer);
    }
  }
  return all;
}

void Module::zero_grad() const {
  for (const Parameter& parameter : parameters()) parameter.zero_grad();
}

void Module::to(Device device) {
  for (const auto& [name, parameter] : parameters_) parameter.to(device);
  for (const Buffer& buffer : buffers_) buffer.move(device);
  for (const auto& [name, child] : children_) child->to(device);
}

void Module::to(DType dtype) {
  GNN_CHECK(is_floating(dtype), "Module::to", "needs a floating type, got {}", to_string(dtype));
  for (const auto& [name, parameter] : parameters_) parameter.to(dtype);
  for (const Buffer& buffer : buffers_) buffer.cast(dtype);
  for (const auto& [name, child] : children_) child->to(dtype);
}

void Module::train(bool on) {
  training_ = on;
  for (const auto& [name, child] : children_) child->train(on);
}

Parameter Module::add_parameter(std::string name, const Tensor& value) {
  require_free(name);
  return parameters_.emplace_back(std::move(name), Parameter(value)).second;
}

Tensor& Module::add_statistic(std::string name, const Tensor& value) {
  Tensor& held = add_buffer(std::move(name), value);
  buffers_.back().cast = [](DType) {};
  return held;
}

void Module::add_child(std::string name, std::shared_ptr<Module> child) {
  GNN_CHECK(child != nullptr, "Module", "the part '{}' is null", name);
  require_free(name);
  children_.emplace_back(std::move(name), std::move(child));
}

void Module::add_buffer(Buffer buffer) {
  require_free(buffer.name);
  buffers_.push_back(std::move(buffer));
}

void Module::require_free(const std::string& name) const {
  const auto has_name = [&](const auto& entry) { return entry.first == name; };
  const bool taken = std::ranges::any_of(parameters_, has_name) ||
                     std::ranges::any_of(children_, has_name) ||
                     std::ranges::find(buffers_, name, &Buffer::name) != buffers_.end();
  GNN_CHECK(!name.empty() && !taken, "Module", "the name '{}' is {}; each part needs its own", name,
            taken ? "taken" : "empty");
}

}  // namespace gnn
