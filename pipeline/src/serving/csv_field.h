#pragma once

#include <gnn/pipeline/predictions.h>

namespace gnn::pipeline {

/// A spreadsheet would run a field that starts like a formula, unless an apostrophe comes first.
inline void add_csv_field(Predictions::Csv& csv, std::string text) {
  const bool is_number = text.size() > 1 && text.find_first_not_of("0123456789.", 1) == text.npos &&
                         (text[0] == '-' || text[0] == '+');
  const size_t first = text.find_first_not_of(' ');
  if (first != text.npos && text.find_first_of("=+-@\t\r") == first && !is_number) {
    if (csv.guarded_cells++ == 0) csv.first_guarded = text;
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"\t\r\n") == text.npos) {
    csv.text += text;
    return;
  }
  csv.text += '"';
  for (const char letter : text) csv.text.append(letter == '"' ? 2 : 1, letter);
  csv.text += '"';
}

}  // namespace gnn::pipeline
