#include <gnn/nn/module.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/nn/parameter_state.h"

namespace gnn {
namespace {

template <class Part>
using NamedParts = std::vector<std::pair<std::string, Part>>;

template <class Part>
std::vector<Part> without_names(const NamedParts<Part>& named) {
  std::vector<Part> parts;
  parts.reserve(named.size());
  for (const auto& [name, part] : named) parts.push_back(part);
  return parts;
}

template <class Part>
Part part_named(std::string_view op, const NamedParts<Part>& named, const std::string& name) {
  std::vector<std::string_view> known;
  for (const auto& [own_name, part] : named) {
    if (own_name == name) return part;
    known.push_back(own_name);
  }
  detail::fail(op, "there is no '{}'; {}", name, detail::suggestion(name, known));
}

template <class AnyModule>
NamedParts<AnyModule*> modules_under(AnyModule& root, const NamedParts<Module*>& below) {
  NamedParts<AnyModule*> all = {{"", &root}};
  all.insert(all.end(), below.begin(), below.end());
  return all;
}

template <class Pointer>
NamedParts<Pointer> without_repeats(const NamedParts<Pointer>& named) {
  std::unordered_set<Pointer> seen;
  NamedParts<Pointer> first;
  for (const auto& entry : named) {
    if (seen.insert(entry.second).second) first.push_back(entry);
  }
  return first;
}

void apply_upwards(Module& module, const std::function<void(Module&)>& function,
                   std::unordered_set<const Module*>& seen) {
  if (!seen.insert(&module).second) return;
  for (Module* child : module.children()) apply_upwards(*child, function, seen);
  function(module);
}

}  // namespace

void Module::visit(const std::string& prefix,
                   const std::function<void(const std::string&, const Module&)>& body,
                   bool recurse) const {
  body(prefix, *this);
  if (!recurse) return;
  for (const auto& [name, child] : children_) child->visit(prefix + name + '.', body);
}

NamedParts<Module*> Module::descendants() const {
  NamedParts<Module*> all;
  for (const auto& [name, child] : children_) {
    all.emplace_back(name, child.get());
    const std::string prefix = name + '.';
    for (const auto& [inner, below] : child->descendants()) all.emplace_back(prefix + inner, below);
  }
  return all;
}

NamedParts<Module*> Module::named_children() const {
  NamedParts<Module*> all;
  for (const auto& [name, child] : children_) all.emplace_back(name, child.get());
  return without_repeats(all);
}

NamedParts<Module*> Module::named_modules() {
  return without_repeats(modules_under(*this, descendants()));
}

NamedParts<const Module*> Module::named_modules() const {
  return without_repeats(modules_under(*this, descendants()));
}

std::vector<Module*> Module::children() const { return without_names(named_children()); }
std::vector<Module*> Module::modules() { return without_names(named_modules()); }
std::vector<const Module*> Module::modules() const { return without_names(named_modules()); }

Module& Module::apply(const std::function<void(Module&)>& function) {
  std::unordered_set<const Module*> seen;
  apply_upwards(*this, function, seen);
  return *this;
}

Module& Module::get_submodule(const std::string& name) {
  return name.empty() ? *this : *part_named("get_submodule", descendants(), name);
}

const Module& Module::get_submodule(const std::string& name) const {
  return name.empty() ? *this : *part_named("get_submodule", descendants(), name);
}

Parameter Module::get_parameter(const std::string& name) const {
  for (const auto& [alias, first_name] : named_aliases()) {
    if (alias == name) return get_parameter(first_name);
  }
  return part_named("get_parameter", named_parameters(), name);
}

Tensor Module::get_buffer(const std::string& name) const {
  return part_named("get_buffer", named_buffers(), name);
}

NamedParts<Parameter> Module::named_parameters(bool recurse) const {
  NamedParts<Parameter> all;
  const auto collect = [&](const std::string& prefix, const Module& module) {
    for (const auto& [name, parameter] : module.parameters_) {
      all.emplace_back(prefix + name, parameter);
    }
  };
  visit("", collect, recurse);
  return all;
}

std::vector<Parameter> Module::parameters(bool recurse) const {
  std::unordered_set<const detail::ParameterState*> seen;
  std::vector<Parameter> distinct;
  for (const auto& [name, parameter] : named_parameters(recurse)) {
    if (seen.insert(&detail::ParameterState::of(parameter)).second) distinct.push_back(parameter);
  }
  return distinct;
}

NamedParts<Tensor> Module::named_buffers(bool recurse) const {
  NamedParts<Tensor> all;
  const auto collect = [&](const std::string& prefix, const Module& module) {
    for (const Buffer& buffer : module.buffers_) {
      if (buffer.tensor) all.emplace_back(prefix + buffer.name, *buffer.tensor);
    }
  };
  visit("", collect, recurse);
  return all;
}

std::vector<Tensor> Module::buffers(bool recurse) const {
  return without_names(named_buffers(recurse));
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
  buffers_.back().cast = [cast = buffers_.back().cast](DType dtype) {
    cast(accumulator_of(dtype));
  };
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
