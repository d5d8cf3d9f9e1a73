// An einsum is a chain of batched products, each over the labels that no later operand needs.

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/rearrange.h>
#include <gnn/ops/reduce.h>

#include <cctype>
#include <map>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn {

using namespace detail;

namespace {

constexpr std::string_view kEinsum = "einsum";

bool has_label(std::string_view labels, char label) { return labels.find(label) != labels.npos; }

/// A label for each dimension. Those that "..." stands for are digits, which count from the last.
struct Labelled {
  Tensor values;
  std::string labels;

  Labelled summed_over(size_t dim) const {
    return {values.size(static_cast<int>(dim)) == 1
                ? values.squeeze(static_cast<int>(dim))
                : sum(values, static_cast<int>(dim)).to(values.dtype()),
            std::string(labels).erase(dim, 1)};
  }

  /// With the diagonal of each label that repeats, summed over those that are not `needed`.
  Labelled reduced_to(std::string_view needed) const {
    for (size_t dim = 0; dim < labels.size(); ++dim) {
      const size_t first = labels.find(labels[dim]);
      if (first == dim) continue;
      const auto positions = [&](size_t along) {
        Shape shape(labels.size(), 1);
        shape[along] = values.shape()[along];
        return arange(shape[along], values.device()).reshape(shape);
      };
      return Labelled{where(positions(first) == positions(dim), values, 0), labels}
          .summed_over(dim)
          .reduced_to(needed);
    }
    const size_t spare = labels.find_first_not_of(needed);
    return spare == labels.npos ? *this : summed_over(spare).reduced_to(needed);
  }

  Tensor in_order(const std::string& order) const {
    std::vector<int> dims;
    for (const char label : order) dims.push_back(static_cast<int>(labels.find(label)));
    return permute(values, dims);
  }
};

std::string with_dots_spelled(std::string_view equation, std::string term, int dots) {
  const size_t at = term.find("...");
  if (at != term.npos) term.erase(at, 3);
  GNN_CHECK(std::ranges::all_of(term, [](unsigned char c) { return std::isalpha(c) != 0; }),
            kEinsum, "'{}' may have only letters, and one '...' for each operand", equation);
  for (int dim = 0; at != term.npos && dim < dots; ++dim)
    term.insert(at, 1, static_cast<char>('0' + dim));
  return term;
}

struct Equation {
  Equation(std::string_view given, const std::vector<Tensor>& operands) {
    std::string text(given);
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    const std::string left = text.substr(0, arrow) + ',';
    GNN_CHECK(std::ranges::count(left, ',') == std::ssize(operands), kEinsum,
              "'{}' does not name {} operands", given, operands.size());
    int most_dots = 0;
    for (size_t begin = 0; const Tensor& operand : operands) {
      const std::string term = left.substr(begin, left.find(',', begin) - begin);
      begin += term.size() + 1;
      require_floating(kEinsum, operand);
      const int dots = operand.dim() + 3 - static_cast<int>(term.size());
      inputs.push_back({operand, with_dots_spelled(given, term, dots)});
      GNN_CHECK(std::ssize(inputs.back().labels) == operand.dim(), kEinsum, "'{}' does not fit {}",
                term, describe(operand));
      if (term.find("...") != term.npos) most_dots = std::max(most_dots, dots);
    }
    output = with_dots_spelled(
        given, arrow != text.npos ? text.substr(arrow + 2) : "..." + labels_used_once(left),
        most_dots);
    broadcast_inputs();
    for (const char label : output) {
      GNN_CHECK(sizes.contains(label) && std::ranges::count(output, label) == 1, kEinsum,
                "in '{}', the result's label '{}' repeats, or is in no operand", given, label);
    }
  }

  static std::string labels_used_once(const std::string& terms) {
    std::string once;
    for (const char label : terms) {
      if (label != ',' && std::ranges::count(terms, label) == 1) once += label;
    }
    std::ranges::sort(once);
    return once;
  }

  void broadcast_inputs() {
    for (const auto& [values, labels] : inputs) {
      for (int dim = 0; dim < values.dim(); ++dim) {
        auto& [size, owner] = sizes.try_emplace(labels[dim], 1, values).first->second;
        const bool repeats = labels.find(labels[dim]) != static_cast<size_t>(dim);
        GNN_CHECK(size == values.size(dim) || (!repeats && (size == 1 || values.size(dim) == 1)),
                  kEinsum, "{} and {} differ in the size of '{}'", describe(owner),
                  describe(values), std::isdigit(labels[dim]) != 0 ? "..." : labels.substr(dim, 1));
        if (size == 1) std::tie(size, owner) = std::pair(values.size(dim), values);
      }
    }
    for (auto& [values, labels] : inputs) values = values.expand(shape_of(labels));
  }

  Shape shape_of(const std::string& labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(sizes.at(label).first);
    return shape;
  }

  /// The labels of the result, and of the operands from `first` on.
  std::string needed_from(size_t first) const {
    std::string needed = output;
    for (size_t i = first; i < inputs.size(); ++i) needed += inputs[i].labels;
    return needed;
  }

  Labelled multiply(const Labelled& a, const Labelled& b, const std::string& needed) const {
    std::string batch, rows, inner, columns;
    for (const char label : a.labels)
      (!has_label(b.labels, label) ? rows : has_label(needed, label) ? batch : inner) += label;
    for (const char label : b.labels) {
      if (!has_label(a.labels, label)) columns += label;
    }
    const auto matrices = [&](const Labelled& x, const std::string& down,
                              const std::string& across) {
      return x.in_order(batch + down + across)
          .reshape({element_count(shape_of(batch)), element_count(shape_of(down)),
                    element_count(shape_of(across))});
    };
    const Tensor left = matrices(a, rows, inner), right = matrices(b, inner, columns);
    // With no matrix to speak of, a product for each item of the batch would be all overhead.
    const bool is_dot = left.size(1) == 1 && right.size(2) == 1;
    const Tensor product = inner.empty() ? autocast_input(left * right)
                           : is_dot
                               ? sum(upcast(left.squeeze(1)) * right.squeeze(2), 1)
                                     .to(autocast_type(promote_types(left.dtype(), right.dtype())))
                               : matmul(left, right);
    const std::string labels = batch + rows + columns;
    return {product.reshape(shape_of(labels)), labels};
  }

  std::vector<Labelled> inputs;
  std::string output;
  /// Of each label, with an operand that has that size.
  std::map<char, std::pair<int64_t, Tensor>> sizes;
};

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  const Equation parsed(equation, operands);
  Labelled result = parsed.inputs[0].reduced_to(parsed.needed_from(1));
  for (size_t i = 1; i < operands.size(); ++i) {
    require_same_device(kEinsum, operands[0], operands[i]);
    GNN_CHECK(autocast_type(operands[0].dtype()) == autocast_type(operands[i].dtype()), kEinsum,
              "{} and {} differ in type; cast one with to(dtype)", describe(operands[0]),
              describe(operands[i]));
    const std::string later = parsed.needed_from(i + 1);
    result = parsed.multiply(result, parsed.inputs[i].reduced_to(later + result.labels), later);
  }
  return result.in_order(parsed.output);
}

}  // namespace gnn
