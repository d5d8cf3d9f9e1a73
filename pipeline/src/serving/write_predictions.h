#pragma once

#include <gnn/pipeline/notes.h>
#include <gnn/pipeline/recommendations.h>

namespace gnn::pipeline {

/// Whether its name ends in .npy, .csv or .jsonl.
bool is_predictions_file(const std::filesystem::path& path);

/// In the form that the name asks for. Returns the count of CSV cells that it has guarded.
int64_t write_predictions(const std::filesystem::path& path, const Predictions& predictions,
                          const NoteHandler& on_note);

/// The same for links, as .csv or .jsonl.
bool is_recommendations_file(const std::filesystem::path& path);
int64_t write_recommendations(const std::filesystem::path& path, const Recommendations& links,
                              const NoteHandler& on_note);

}  // namespace gnn::pipeline
