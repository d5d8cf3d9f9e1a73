#include <gnn/core/guards.h>

#include <utility>

#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

thread_local PrecisionSettings current_precision;
thread_local bool current_grad_mode = true;

}  // namespace

PrecisionSettings precision_settings() { return current_precision; }

PrecisionGuard::PrecisionGuard(const PrecisionSettings& settings) : previous_(current_precision) {
  GNN_CHECK(!settings.autocast || is_half(*settings.autocast), "autocast",
            "the type must be float16 or bfloat16, got {}; std::nullopt turns autocast off",
            to_string(*settings.autocast));
  current_precision = settings;
}

PrecisionGuard::~PrecisionGuard() { current_precision = previous_; }

bool grad_enabled() { return current_grad_mode; }

GradModeGuard::GradModeGuard(bool enabled) : previous_(std::exchange(current_grad_mode, enabled)) {}

GradModeGuard::~GradModeGuard() { current_grad_mode = previous_; }

}  // namespace gnn
