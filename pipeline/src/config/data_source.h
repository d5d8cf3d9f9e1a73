#pragma once

#include <gnn/pipeline/settings.h>

namespace gnn::pipeline {

inline constexpr std::string_view kNamedDatasets[] = {"cora", "citeseer", "pubmed", "generated"};

struct DataSource {
  /// One of kNamedDatasets, or an absolute path.
  std::string name;
  ReadOptions options;

  bool is_file() const { return name.starts_with('/'); }
  /// Without the folder.
  std::string title() const;
  GraphDataset load(const NoteHandler& on_note) const;
  /// Refuses to write over one of its own files.
  void protect_from(const std::string& output) const;
};

/// Throws if the two name one file.
void refuse_to_replace(const std::filesystem::path& input, const std::string& output);

/// A named dataset in lower case, or else the absolute path, so that a checkpoint finds it again.
std::string resolve_dataset_name(const std::string& typed);

}  // namespace gnn::pipeline
