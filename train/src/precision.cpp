#include <gnn/train/precision.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn {

AmpLevel parse_amp_level(std::string_view name) {
  const std::string lower = detail::lower_case(name);
  const bool ends_in_level = !lower.empty() && lower.back() >= '0' && lower.back() <= '3';
  if (ends_in_level && lower.size() == 2 && lower[0] == 'o') {
    return static_cast<AmpLevel>(lower[1] - '0');
  }
  GNN_CHECK(!ends_in_level || lower.size() > 2, "amp level",
            "'{}' is unknown; did you mean O{}? It starts with the letter O", name, lower.back());
  detail::fail("amp level", "'{}' is unknown; use O0, O1, O2 or O3", name);
}

Precision Precision::mixed(DType half, AmpLevel level) {
  GNN_CHECK(is_half(half), "Precision", "mixed precision needs float16 or bfloat16, got {}",
            to_string(half));
  if (level == AmpLevel::O0) return fp32();
  return {.compute = {.autocast = half},
          .weights = level == AmpLevel::O1 ? DType::Float32 : half,
          .master_weights = level != AmpLevel::O3,
          .loss_scaling = half == DType::Float16 && level != AmpLevel::O3};
}

Precision parse_precision(std::string_view name, std::optional<AmpLevel> level) {
  const std::string lower = detail::lower_case(name);
  if (lower == "fp16") return Precision::fp16(level.value_or(AmpLevel::O2));
  if (lower == "bf16") return Precision::bf16(level.value_or(AmpLevel::O2));
  GNN_CHECK(lower == "fp64" || lower == "fp32" || lower == "tf32", "precision",
            "'{}' is unknown; use fp32, tf32, fp16, bf16 or fp64", name);
  GNN_CHECK(level.value_or(AmpLevel::O0) == AmpLevel::O0, "precision",
            "level O{} needs fp16 or bf16, got {}", static_cast<int>(level.value_or(AmpLevel::O0)),
            lower);
  if (lower == "fp64") return Precision::fp64();
  return lower == "tf32" ? Precision::tf32() : Precision::fp32();
}

}  // namespace gnn
