#include "gnn/internal/nn/state_dict.h"

#include <gnn/ops/reduce.h>

#include <atomic>
#include <cmath>
#include <map>
#include <unordered_map>

#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/src/nn/state_names.h"

namespace gnn {

using namespace detail;

namespace {

using ByName = std::unordered_map<std::string_view, Tensor>;

// The parameter had no value when it was saved, so any that it has now will do.
bool was_deferred(const Parameter& parameter, const Tensor& value) {
  return ParameterState::of(parameter).began_deferred && value.shape() == Shape{0};
}

bool overflows(const Tensor& value, DType dtype) {
  constexpr double kRoundsToInfinity = 65520;
  if (dtype != DType::Float16 || value.dtype() == dtype || value.numel() == 0) return false;
  const Tensor plain = value.detach();
  const double largest = std::max(amax(plain).item(), -amin(plain).item());
  return largest >= kRoundsToInfinity && std::isfinite(largest);
}

bool are_equal(const Tensor& a, const Tensor& b) {
  return b.defined() && a.shape() == b.shape() && a.to_vector() == b.to_vector();
}

std::string misfit(const Tensor& value, const Shape& shape, DType dtype) {
  if (!value.defined()) return "is missing";
  if (!fits_shape(value.shape(), shape)) {
    return fmt::format("has the shape {}, and the model needs {}", to_string(value.shape()),
                       to_string(shape));
  }
  if (value.is_floating() != is_floating(dtype) || is_integer(value.dtype()) != is_integer(dtype)) {
    return fmt::format("is {}, and the model needs {}", to_string(value.dtype()), to_string(dtype));
  }
  return overflows(value, dtype) ? "has values past 65,504, which float16 cannot hold" : "";
}

std::atomic<uint64_t> buffer_replacements = 0;

}  // namespace

uint64_t detail::count_buffer_replacements() { return buffer_replacements; }

/// Checks a StateDict against a module, and changes nothing.
struct detail::ModuleLoader {
  ModuleLoader(const Module& module, const StateDict& state);

  std::vector<std::string> faults;
  /// Each loads one buffer that is no tensor.
  std::vector<std::function<void()>> replacements;
};

ModuleLoader::ModuleLoader(const Module& module, const StateDict& state) {
  const auto report = [&](std::string_view name, std::string_view fault) {
    if (!fault.empty()) faults.push_back(fmt::format("'{}' {}", name, fault));
  };
  ByName unused;
  for (const auto& [name, value] : state) {
    if (!unused.emplace(name, value).second) report(name, "stands twice");
  }
  const auto take = [&](std::string_view name) {
    const auto entry = unused.extract(name);
    return entry ? entry.mapped() : Tensor();
  };
  for (const auto& [alias, name] : module.named_aliases()) {
    const Tensor copy = take(alias);
    if (!copy.defined() || !unused.contains(name) || are_equal(copy, unused.at(name))) continue;
    report(alias, fmt::format("differs from '{}', and the model has one parameter for both", name));
  }
  for (const auto& [name, parameter] : module.named_parameters()) {
    const Tensor value = take(name);
    if (value.defined() && was_deferred(parameter, value)) continue;
    const bool fits = value.defined() && ParameterState::of(parameter).takes(value.shape());
    report(name, misfit(value, fits ? value.shape() : parameter.shape(), parameter.dtype()));
  }
  for (const auto& [name, buffer] : module.named_buffers()) {
    if (buffer.defined()) report(name, misfit(take(name), buffer.shape(), buffer.dtype()));
  }
  module.visit("", [&](const std::string& prefix, const Module& owner) {
    for (const Module::Buffer& buffer : owner.buffers_) {
      if (!buffer.join) continue;
      const std::string name = prefix + buffer.name;
      std::map<std::string, Tensor> parts;
      const auto find = [&](const std::string& suffix) {
        return parts.try_emplace(suffix, take(name + suffix)).first->second;
      };
      try {
        replacements.push_back(buffer.join(find, owner.device_));
      } catch (const OutOfMemory&) {
        throw;
      } catch (const Error& error) {
        report(name, fmt::format("is not valid: {}", error.what()));
      }
    }
  });
  for (const auto& [name, value] : state) {
    if (unused.erase(name) > 0) report(name, "is not in the model");
  }
}

std::vector<std::string> detail::misfits(const Module& module, const StateDict& state) {
  return ModuleLoader(module, state).faults;
}

void detail::refuse_misfits(std::string_view op, const std::vector<std::string>& faults) {
  constexpr size_t kListed = 40;
  if (faults.empty()) return;
  std::string list;
  const size_t unlisted = faults.size() - std::min(faults.size(), kListed);
  // Both ends, since what is missing comes first and what is left over comes last.
  for (size_t i = 0; i < faults.size(); ++i) {
    if (i == kListed / 2 && unlisted > 0) {
      list += fmt::format("\n  ... {} more ...", unlisted);
      i += unlisted;
    }
    list += "\n  " + faults[i];
  }
  fail(op, "nothing was loaded, because it does not fit:{}", list);
}

StateDict Module::state_dict() const {
  StateDict state;
  for (const auto& [name, parameter] : named_parameters()) {
    const ParameterState& held = ParameterState::of(parameter);
    TensorImpl::of(state.emplace_back(name, held.exact()).second).is_shard =
        held.sharded_rows.has_value();
  }
  for (const auto& [name, buffer] : named_buffers()) {
    if (buffer.defined()) state.emplace_back(name, buffer.detach());
  }
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const Buffer& buffer : module.buffers_) {
      if (!buffer.split) continue;
      for (const auto& [suffix, part] : buffer.split()) {
        state.emplace_back(fmt::format("{}{}{}", prefix, buffer.name, suffix), part);
      }
    }
  });
  const ByName values(state.begin(), state.end());
  StateDict again;
  for (const auto& [alias, name] : named_aliases()) again.emplace_back(alias, values.at(name));
  state.insert(state.end(), again.begin(), again.end());
  return state;
}

void Module::load_state_dict(const StateDict& state) {
  std::vector<std::string> names;
  for (const auto& parameter : named_parameters()) names.push_back(parameter.first);
  for (const auto& alias : named_aliases()) names.push_back(alias.first);
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const Buffer& buffer : module.buffers_) names.push_back(prefix + buffer.name);
  });
  const StateDict matched = match_names(state, names);
  ModuleLoader loader(*this, matched);
  if (!loader.faults.empty()) {
    const std::string advice = prefix_advice(state, named_parameters());
    if (!advice.empty()) loader.faults.push_back(advice);
  }
  refuse_misfits("load_state_dict", loader.faults);
  for (const auto& replace : loader.replacements) replace();
  if (!loader.replacements.empty()) ++buffer_replacements;
  const ByName values(matched.begin(), matched.end());
  for (const auto& [name, parameter] : named_parameters()) {
    if (!was_deferred(parameter, values.at(name))) parameter.assign(values.at(name));
    ++ParameterState::of(parameter).loads;
  }
  visit("", [&](const std::string& prefix, const Module& module) {
    for (const Buffer& buffer : module.buffers_) {
      if (!buffer.tensor || !buffer.tensor->defined()) continue;
      Tensor& held = *buffer.tensor;
      // In place where it can be, since a captured step holds the address.
      if (storage_of(held).frozen || !held.is_contiguous()) held = held.clone();
      held.detach().copy_(values.at(prefix + buffer.name).detach());
    }
  });
}

}  // namespace gnn
