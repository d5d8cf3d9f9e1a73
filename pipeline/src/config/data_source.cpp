#include "pipeline/src/config/data_source.h"

#include <fmt/core.h>
#include <gnn/datasets/generated.h>
#include <gnn/datasets/planetoid.h>

#include "gnn/internal/base/names.h"
#include "gnn/internal/base/text.h"

namespace gnn::pipeline {

namespace fs = std::filesystem;

void refuse_to_replace(const fs::path& input, const std::string& output) {
  if (std::error_code absent; fs::equivalent(input, output, absent)) {
    throw UsageError(fmt::format("{} is an input, and would be lost; name another output", output));
  }
}

std::string resolve_dataset_name(const std::string& typed) {
  std::string name = detail::lower_case(typed);
  if (std::ranges::find(kNamedDatasets, name) != std::end(kNamedDatasets)) return name;
  if (typed.empty()) throw UsageError("the dataset needs a name or a path");
  const fs::path path = fs::absolute(typed);
  // The last part stays as it is, since a link's name may say ".gz" where its target's does not.
  return fs::is_directory(path) ? fs::canonical(path)
                                : fs::weakly_canonical(path.parent_path()) / path.filename();
}

void DataSource::protect_from(const std::string& output) const {
  if (is_file()) refuse_to_replace(name, output);
  refuse_to_replace(options.nodes, output);
  refuse_to_replace(schema_file, output);
  if (is_file() && fs::exists(output) &&
      fs::canonical(fs::absolute(output).parent_path())
          .concat("/")
          .string()
          .starts_with(name + '/')) {
    throw UsageError(fmt::format(
        "{} lies in the dataset's folder, and would be lost; name another output", output));
  }
}

std::string DataSource::title() const { return fs::path(name).filename(); }

GraphDataset DataSource::load(const NoteHandler& on_note) const {
  if (const Layout found = layout(); found != Layout::Graph) {
    throw UsageError(fmt::format("{}: holds {}, and this takes a graph with one type of node", name,
                                 found == Layout::Triples ? "triples" : "related tables"));
  }
  require_no_folder_flags();
  if (predicts_links) throw UsageError("--task link goes only with a model that predicts links");
  if (!is_file()) {
    if (!options.nodes.empty() || options.label || options.features || options.task ||
        options.split != 0 || options.id || options.source || options.target || options.weight ||
        options.time || !options.ignore.empty()) {
      throw UsageError(fmt::format("{} has its own features, labels and split", name));
    }
    return {.data = {name == "generated" ? citation_graph() : load_planetoid(name)}};
  }
  if (!fs::exists(name)) {
    throw Error(fmt::format("{}: there is no such file or folder, nor a dataset of that name; {}",
                            name, detail::suggestion(title(), kNamedDatasets)));
  }
  GraphDataset dataset = read_dataset(name, options);
  for (const std::string& note : dataset.notes) on_note(note);
  return dataset;
}

}  // namespace gnn::pipeline
