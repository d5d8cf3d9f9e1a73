#include <gnn/layers/aggr/basic.h>

#include <algorithm>
#include <cmath>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"

namespace gnn {
namespace {

using namespace detail;
using Kind = Aggregation::Kind;

constexpr Named<Kind> kKinds[] = {{"sum", Kind::Sum},
                                  {"add", Kind::Sum},
                                  {"mean", Kind::Mean},
                                  {"max", Kind::Max},
                                  {"min", Kind::Min},
                                  {"mul", Kind::Prod},
                                  {"var", Kind::Var},
                                  {"std", Kind::Std},
                                  {"softmax", Kind::Softmax},
                                  {"median", Kind::Median},
                                  {"powermean", Kind::PowerMean}};

}  // namespace

// Kind starts with Reduce's values.
static_assert(static_cast<int>(Kind::Prod) == static_cast<int>(Reduce::Prod));
Aggregation::Aggregation(Reduce reduce) : parts_{{static_cast<Kind>(reduce)}} {}

Aggregation::Aggregation(Kind kind) : parts_{{kind}} {
  GNN_CHECK(kind != Kind::Module, "Aggregation", "needs the module itself, and not its kind");
  if (kind == Kind::Median) parts_[0].module = std::make_shared<MedianAggregation>();
  if (kind == Kind::PowerMean) parts_[0].module = std::make_shared<PowerMeanAggregation>();
}

Aggregation::Aggregation(const std::string& name)
    : Aggregation(choose("Aggregation", "aggregation", name, kKinds)) {}

Aggregation::Part Aggregation::part_for(const std::shared_ptr<AggregationModule>& module) {
  GNN_CHECK(module != nullptr, "Aggregation", "the module is null");
  const std::optional<Aggregation> same = module->built_in();
  return same && same->count() == 1 ? same->parts_[0]
                                    : Part{.kind = Kind::Module, .module = module};
}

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

int64_t Aggregation::out_channels(int64_t in_channels) const {
  if (in_channels == kDeferred) return kDeferred;
  int64_t width = 0;
  for (const Part& part : parts_)
    width += part.module ? part.module->out_channels(in_channels) : in_channels;
  return width;
}

std::vector<std::pair<std::string, std::shared_ptr<AggregationModule>>> Aggregation::named_modules()
    const {
  std::vector<std::pair<std::string, std::shared_ptr<AggregationModule>>> modules;
  for (int64_t i = 0; i < count(); ++i) {
    if (parts_[i].module == nullptr) continue;
    modules.emplace_back(count() == 1 ? "aggr_module" : fmt::format("aggr_module.aggrs.{}", i),
                         parts_[i].module);
  }
  return modules;
}

std::string to_string(const Aggregation& aggregation) {
  std::string text;
  for (const Aggregation::Part& part : aggregation.parts()) {
    if (!text.empty()) text += " and ";
    text += part.kind == Kind::Module
                ? "a module"
                : std::ranges::find(kKinds, part.kind, &Named<Kind>::second)->first;
  }
  return text;
}

}  // namespace gnn
