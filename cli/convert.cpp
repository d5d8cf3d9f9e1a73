#include <fmt/core.h>
#include <gnn/io/state_dict.h>

#include "cli/commands.h"
#include "cli/ready_model.h"
#include "cli/saved_run.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn::cli {
namespace {

StateDict weights_in(const std::string& path) {
  if (!detail::file_start(path).starts_with(detail::kHdf5Magic)) return read_state_dict(path);
  if (const auto model = ReadyModel::of_checkpoint(path, SavedWeights::Best)) {
    return model->module().state_dict();
  }
  return SavedModel(SavedRun::read(path), {.device = "cpu"}, SavedWeights::Best)
      .network.module()
      .state_dict();
}

Json convert_weights(const DataSource& source, const std::string& out) {
  const StateDict state = weights_in(source.name);
  write_safetensors(out, state);
  return {{"tensors", state.size()}};
}

void replace_only_a_graph_file(const std::string& out) try {
  if (!detail::is_taken(out)) return;
  if (!detail::file_start(out).starts_with(detail::kHdf5Magic))
    throw Error(out + ": is no graph file");
  read_dataset(out, {.draw_split = false});
} catch (const Error& error) {
  throw Error(
      fmt::format("{}; it is not replaced, so remove it or name another file", error.what()));
}

Json convert_graph(DataSource source, const std::string& out) {
  replace_only_a_graph_file(out);
  source.options.draw_split = false;
  const GraphDataset dataset = source.load();
  write_graph_file(out, dataset);
  return {{"graphs", dataset.data.num_graphs()},
          {"nodes", dataset.data.num_nodes()},
          {"edges", dataset.data.num_edges()}};
}

}  // namespace

void convert(const ConvertFlags& flags) {
  const DataSource source = data_source_of(flags.settings);
  const std::string name = detail::lower_case(flags.out);
  const bool has_weights = name.ends_with(".safetensors");
  if (!has_weights && !name.ends_with(".h5") && !name.ends_with(".hdf5")) {
    throw UsageError(fmt::format(
        "{}: the output must end in .h5 for a graph, or in .safetensors for weights", flags.out));
  }
  source.protect_from(flags.out);
  detail::require_writable(flags.out);
  Json result = has_weights ? convert_weights(source, flags.out) : convert_graph(source, flags.out);
  std::string counts;
  for (const auto& count : result.items())
    counts += ", " + count.key() + ' ' + count.value().dump();
  result["out"] = flags.out;
  fmt::print("{}\n", flags.json ? json_text(result) : "Wrote " + flags.out + counts);
}

}  // namespace gnn::cli
