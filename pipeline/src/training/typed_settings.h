#pragma once

#include "pipeline/src/config/run_config.h"
#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

/// Throws a UsageError that names the first of the settings that this target cannot honour.
void refuse_unusable_settings(TypedSpec::Target target, const RunConfig& given);

/// What decides the defaults.
struct TypedTask {
  TypedSpec::Target target;
  /// Of training.
  int64_t links = 0;
  /// Whether the links join two tables, and there is no other relation.
  bool is_two_sided_list = false;
};

/// The settings that suit this task, to stand below all that the user gives.
ConfigLayer defaults_for(const TypedTask& task, const RunConfig& given);

}  // namespace gnn::pipeline
