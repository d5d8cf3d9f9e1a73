#include <fmt/format.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>
#include <gnn/pipeline/predictions.h>

#include <cmath>

#include "pipeline/src/json_text.h"
#include "pipeline/src/serving/csv_field.h"

namespace gnn {
namespace {

/// The cells of each row after its id: a class, if the task has any, and some numbers.
struct PredictedCells {
  explicit PredictedCells(const Predictions& all) : is_double(all.out.dtype() == DType::Float64) {
    if (all.task == Task::Classification) {
      classes = argmax(all.out, 1).to_vector<int64_t>();
      // Only rounding could make a model certain.
      const double most = is_double ? std::nextafter(1.0, 0.0) : std::nextafter(1.0F, 0.0F);
      numbers = clamp(amax(softmax(all.out, 1), 1), std::nullopt, most).to_vector<double>();
      keys = {"confidence"};
      return;
    }
    numbers = (all.task == Task::MultiLabel ? sigmoid(all.out) : all.out).to_vector<double>();
    const std::string key = all.task == Task::MultiLabel ? "probability" : "value";
    for (int64_t i = 0; i < all.out.size(1); ++i) {
      keys.push_back(all.out.size(1) > 1 ? fmt::format("{}_{}", key, i) : key);
    }
  }

  /// With the fewest digits that tell it from its type's other values.
  std::string text_of(double number) const {
    return is_double ? fmt::to_string(number) : fmt::to_string(static_cast<float>(number));
  }

  bool is_double;
  std::vector<int64_t> classes;
  std::vector<std::string> keys;
  std::vector<double> numbers;
};

std::string id_of_row(const Predictions& all, int64_t row) {
  return all.ids.empty() ? std::to_string(all.first_id + row) : all.ids.at(row);
}

std::string name_of_class(const Predictions& all, int64_t number) {
  return std::ssize(all.class_names) == all.out.size(1) ? all.class_names[number]
                                                        : std::to_string(number);
}

}  // namespace

Predictions::Csv Predictions::to_csv() const {
  const PredictedCells cells(*this);
  const bool has_classes = task == Task::Classification;
  Csv csv{fmt::format("id,{}{}\n", has_classes ? "class," : "", fmt::join(cells.keys, ","))};
  const size_t width = cells.keys.size();
  for (int64_t row = 0; row < out.size(0); ++row) {
    pipeline::add_csv_field(csv, id_of_row(*this, row));
    if (has_classes) {
      csv.text += ',';
      pipeline::add_csv_field(csv, name_of_class(*this, cells.classes[row]));
    }
    for (const double number : std::span(cells.numbers).subspan(row * width, width))
      csv.text += ',' + cells.text_of(number);
    csv.text += '\n';
  }
  return csv;
}

std::string Predictions::to_jsonl() const {
  const PredictedCells cells(*this);
  std::string text;
  const double* number = cells.numbers.data();
  for (int64_t row = 0; row < out.size(0); ++row) {
    text += "{\"id\":" + pipeline::json_text(id_of_row(*this, row));
    if (task == Task::Classification) {
      text += ",\"class\":" + pipeline::json_text(name_of_class(*this, cells.classes[row]));
    }
    for (const std::string& key : cells.keys) {
      const double value = *number++;
      text += fmt::format(",\"{}\":{}", key, std::isfinite(value) ? cells.text_of(value) : "null");
    }
    text += "}\n";
  }
  return text;
}

}  // namespace gnn
