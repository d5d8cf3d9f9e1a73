#pragma once

#include "pipeline/src/config/run_config.h"
#include "pipeline/src/saved/typed_spec.h"

namespace gnn::pipeline {

/// Throws a UsageError that names the first of the settings that this target cannot honour.
void refuse_unusable_settings(TypedSpec::Target target, const RunConfig& given);

/// The settings that suit this target, with so many `links` to train on, to stand below all that
/// the user gives.
ConfigLayer defaults_for(TypedSpec::Target target, int64_t links, const RunConfig& given);

}  // namespace gnn::pipeline
