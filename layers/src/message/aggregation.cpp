#include <gnn/layers/aggregation.h>

#include <algorithm>
#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = Aggregation::Kind;

constexpr Named<Kind> kKinds[] = {
    {"sum", Kind::Sum}, {"add", Kind::Sum}, {"mean", Kind::Mean},
    {"max", Kind::Max}, {"min", Kind::Min}, {"mul", Kind::Prod},
    {"var", Kind::Var}, {"std", Kind::Std}, {"softmax", Kind::Softmax}};

}  // namespace

// Kind starts with Reduce's values.
static_assert(static_cast<int>(Kind::Prod) == static_cast<int>(Reduce::Prod));
Aggregation::Aggregation(Reduce reduce) : parts_{{static_cast<Kind>(reduce)}} {}

Aggregation::Aggregation(const std::string& name)
    : parts_{{choose("Aggregation", "aggregation", name, kKinds)}} {}

Aggregation::Aggregation(const std::vector<Aggregation>& several) {
  GNN_CHECK(!several.empty(), "Aggregation", "the list of aggregations is empty");
  for (const Aggregation& one : several) {
    parts_.insert(parts_.end(), one.parts_.begin(), one.parts_.end());
  }
}

Aggregation Aggregation::softmax(double t) {
  GNN_CHECK(std::isfinite(t), "Aggregation", "the softmax's t must be finite, got {}", t);
  Aggregation aggregation;
  aggregation.parts_ = {{Kind::Softmax, t}};
  return aggregation;
}

std::string to_string(const Aggregation& aggregation) {
  std::string text;
  for (const Aggregation::Part& part : aggregation.parts()) {
    if (!text.empty()) text += " and ";
    text += std::ranges::find(kKinds, part.kind, &Named<Kind>::second)->first;
  }
  return text;
}

}  // namespace gnn
