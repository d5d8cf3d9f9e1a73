#pragma once

#include <gnn/pipeline/any_dataset.h>

namespace gnn::pipeline {

inline constexpr std::string_view kNamedDatasets[] = {"cora", "citeseer", "pubmed", "generated"};

struct DataSource {
  enum class Layout { Graph, Tables, Triples };

  /// One of kNamedDatasets, or an absolute path.
  std::string name;
  ReadOptions options;
  bool predicts_links = false;
  /// For related tables. A schema in `related` takes the place of the file's.
  std::string relation = {}, schema_file = {};
  RelatedOptions related = {};
  /// For the links of one graph, if a model has settled it.
  std::optional<bool> is_two_sided = {};

  bool is_file() const { return name.starts_with('/'); }
  /// Without the folder.
  std::string title() const;
  Layout layout() const;
  /// Whether load_any() gives other than a GraphDataset.
  bool is_typed() const { return predicts_links || layout() != Layout::Graph; }
  /// Throws if the data is typed.
  GraphDataset load(const NoteHandler& on_note) const;
  AnyDataset load_any(const NoteHandler& on_note) const;
  void require_no_folder_flags() const;
  /// Refuses to write over one of its own files.
  void protect_from(const std::string& output) const;
};

/// Throws if the two name one file.
void refuse_to_replace(const std::filesystem::path& input, const std::string& output);

/// A named dataset in lower case, or else the absolute path, so that a checkpoint finds it again.
std::string resolve_dataset_name(const std::string& typed);

}  // namespace gnn::pipeline
