#include "pipeline/src/serving/write_predictions.h"

#include <fmt/core.h>
#include <gnn/io/npy.h>

#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "pipeline/src/json_text.h"

namespace gnn::pipeline {
namespace {

bool ends_in(const std::filesystem::path& path, std::string_view suffix) {
  return detail::lower_case(path.string()).ends_with(suffix);
}

int64_t write_csv(const std::string& path, const Predictions::Csv& csv,
                  const NoteHandler& on_note) {
  detail::write_file_atomically(path, csv.text);
  if (csv.guarded_cells == 0) return 0;
  on_note(fmt::format(
      "Cells that a spreadsheet would run as formulas have an apostrophe before them: {}, such as "
      "{}; --out FILE.jsonl has them as they were",
      csv.guarded_cells, json_text(csv.first_guarded)));
  return csv.guarded_cells;
}

}  // namespace

bool is_predictions_file(const std::filesystem::path& path) {
  return ends_in(path, ".npy") || ends_in(path, ".csv") || ends_in(path, ".jsonl");
}

int64_t write_predictions(const std::filesystem::path& path, const Predictions& predictions,
                          const NoteHandler& on_note) {
  if (ends_in(path, ".csv")) return write_csv(path, predictions.to_csv(), on_note);
  if (ends_in(path, ".jsonl")) detail::write_file_atomically(path, predictions.to_jsonl());
  if (ends_in(path, ".npy")) write_npy(path, predictions.out);
  return 0;
}

bool is_recommendations_file(const std::filesystem::path& path) {
  return ends_in(path, ".csv") || ends_in(path, ".jsonl");
}

int64_t write_recommendations(const std::filesystem::path& path, const Recommendations& links,
                              const NoteHandler& on_note) {
  if (ends_in(path, ".csv")) return write_csv(path, links.to_csv(), on_note);
  detail::write_file_atomically(path, links.to_jsonl());
  return 0;
}

}  // namespace gnn::pipeline
