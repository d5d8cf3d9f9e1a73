#include "cli/predictions.h"

#include <fmt/format.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/reduce.h>
#include <gnn/ops/softmax.h>

namespace gnn::cli {
namespace {

// A spreadsheet would run a field that starts like a formula, unless an apostrophe comes first.
std::string csv_field(std::string text) {
  const bool is_number = text.size() > 1 && text.find_first_not_of("0123456789.", 1) == text.npos &&
                         (text[0] == '-' || text[0] == '+');
  const size_t first = text.find_first_not_of(' ');
  if (first != text.npos && text.find_first_of("=+-@\t\r") == first && !is_number) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"\t\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string classes_as_csv(const Predictions& all) {
  const std::vector<int64_t> classes = argmax(all.out, 1).to_vector<int64_t>();
  const std::vector<float> confidences = amax(softmax(all.out, 1), 1).to_vector();
  const bool has_names = std::ssize(all.class_names) == all.out.size(1);
  std::string text = "id,class,confidence\n";
  for (int64_t row = 0; row < all.out.size(0); ++row) {
    text += fmt::format(
        "{},{},{}\n", csv_field(all.id_of(row)),
        has_names ? csv_field(all.class_names[classes[row]]) : std::to_string(classes[row]),
        confidences[row]);
  }
  return text;
}

}  // namespace

std::string Predictions::to_csv() const {
  if (task == Task::Classification) return classes_as_csv(*this);
  const int64_t width = out.size(1);
  const std::vector<float> values = (task == Task::MultiLabel ? sigmoid(out) : out).to_vector();
  std::string text = "id";
  for (int64_t i = 0; i < width; ++i) {
    text += task == Task::MultiLabel ? ",probability" : ",value";
    if (width > 1) text += fmt::format("_{}", i);
  }
  text += '\n';
  for (int64_t row = 0; row < out.size(0); ++row) {
    text += fmt::format("{},{}\n", csv_field(id_of(row)),
                        fmt::join(std::span(values).subspan(row * width, width), ","));
  }
  return text;
}

}  // namespace gnn::cli
