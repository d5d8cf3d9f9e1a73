// Ops that exporters write out in several steps. Each pattern reads pending values, so the steps
// that it replaces never run.

#include <gnn/sparse/scatter.h>

#include <cfloat>

#include "importer/src/values/ops.h"
#include "layers/internal/row_messages.h"

namespace gnn::importer {
namespace {

/// Undefined unless `value` is pending and of this kind.
Value input_of(const Value& value, Kind kind, size_t number = 0) {
  if (!value.defined() || !is_pending(value, kind)) return {};
  const Values& inputs = value.node().inputs;
  return number < inputs.size() ? inputs[number] : Value();
}

bool are_same(const Value& a, const Value& b) { return a.defined() && a.is(b); }

struct Shifted {
  Value value;
  double shift = 0;
};

Shifted without_shift(const Value& value) {
  const Value inner = input_of(value, Kind::AddNumber);
  return inner.defined() ? Shifted{inner, value.node().number.real()} : Shifted{value};
}

/// What `table` reduces, if it is a scatter by the index of `gathered`, from no base.
Value source_of(const Value& table, const Value& gathered, Reduction reduction) {
  const Value base = input_of(table, Kind::Scatter);
  if (!base.defined()) return {};
  const Node& node = table.node();
  const bool has_no_base =
      !node.includes_base || (reduction == Reduction::Sum && base.is_filled_with(0));
  const bool matches = has_no_base && node.reduction == reduction &&
                       is_same_index(node.index, gathered.node().index);
  return matches ? node.inputs[1] : Value();
}

// e = exp(scores - max[index]), and then e / (sum(e) + 1e-16)[index].
Value softmax_over_edges(const Value& exponentials, const Value& divisors) {
  const Value shifted = input_of(exponentials, Kind::Exp);
  const Value scores = input_of(shifted, Kind::Subtract),
              shifts = input_of(shifted, Kind::Subtract, 1);
  const Value maxima = input_of(shifts, Kind::Gather);
  const auto [sums, eps] = without_shift(input_of(divisors, Kind::Gather));
  // Each sum is at least 1, so that a smaller term is lost in its rounding.
  if (std::abs(eps) > 2e-16 || !are_same(source_of(sums, divisors, Reduction::Sum), exponentials))
    return {};
  const Value compared = source_of(maxima, shifts, Reduction::Max);
  if (!are_same(compared, scores) && !are_same(input_of(compared, Kind::Detach), scores)) return {};
  const Tensor index = divisors.node().index;
  if (!is_same_index(index, shifts.node().index)) return {};
  const Tensor values = upcast(scores.tensor());
  detail::note_path("fused: softmax over edges");
  return scatter_softmax(values, index, {.dim_size = sums.size(0)});
}

// c = x - mean(x), and then c / sqrt(mean(c²) + eps).
Value written_layer_norm(const Value& centered, const Value& deviation) {
  const Value x = input_of(centered, Kind::Subtract), mean = input_of(centered, Kind::Subtract, 1);
  const auto [variance, eps] = without_shift(input_of(deviation, Kind::Sqrt));
  const Value squared = input_of(input_of(variance, Kind::MeanOfFeatures), Kind::Square);
  const bool matches = are_same(input_of(mean, Kind::MeanOfFeatures), x) &&
                       are_same(squared, centered) && variance.shape() == mean.shape() && eps > 0;
  return matches ? layer_norm(x, 1, {}, {}, eps) : Value();
}

}  // namespace

Value recognize_quotient(const Value& a, const Value& b) {
  return is_pending(b, Kind::Gather) ? softmax_over_edges(a, b) : written_layer_norm(a, b);
}

Value unmarked_base(const Value& base, const Tensor& index, Reduction reduction) {
  const Value mark = input_of(base, Kind::Scatter, 1);
  const bool is_max = reduction == Reduction::Max;
  if (!mark.defined() || !mark.is_filled() || (!is_max && reduction != Reduction::Min)) return {};
  const Node& marking = base.node();
  const bool matches = marking.reduction == (is_max ? Reduction::Min : Reduction::Max) &&
                       is_same_index(marking.index, index) &&
                       mark.node().number.real() * (is_max ? -1 : 1) >= FLT_MAX;
  return matches ? marking.inputs[0] : Value();
}

}  // namespace gnn::importer
