#include <fmt/core.h>
#include <gnn/io/state_dict.h>
#include <gnn/pipeline/convert.h>
#include <gnn/pipeline/predictor.h>

#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "pipeline/src/config/run_config.h"

namespace gnn {
namespace {

using Counts = std::vector<std::pair<std::string, int64_t>>;

StateDict weights_of_checkpoint(const std::string& path) {
  const auto opened_in = [&](std::optional<std::string> precision) {
    return Predictor(path, {.compute = {.device = "cpu", .precision = std::move(precision)}});
  };
  // Opened in its own half precision, a checkpoint would lose its master weights.
  const Predictor own = opened_in({});
  return (is_half(own.precision().input_type()) ? opened_in("fp32") : own).module().state_dict();
}

Counts convert_weights(const std::string& path, const std::string& out) {
  const StateDict state = detail::file_start(path).starts_with(detail::kHdf5Magic)
                              ? weights_of_checkpoint(path)
                              : read_state_dict(path, DType::Float64);
  write_safetensors(out, state);
  return {{"tensors", std::ssize(state)}};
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

Counts convert_graph(pipeline::DataSource source, const std::string& out,
                     const NoteHandler& on_note) {
  replace_only_a_graph_file(out);
  source.options.draw_split = false;
  const GraphDataset dataset = source.load(on_note);
  write_graph_file(out, dataset);
  return {{"graphs", dataset.data.num_graphs()},
          {"nodes", dataset.data.num_nodes()},
          {"edges", dataset.data.num_edges()}};
}

}  // namespace

Counts convert(const Settings& settings, const std::filesystem::path& out,
               const NoteHandler& on_note) {
  const pipeline::DataSource source = pipeline::data_source_of(settings);
  const std::string name = detail::lower_case(out.string());
  const bool has_weights = name.ends_with(".safetensors");
  if (!has_weights && !name.ends_with(".h5") && !name.ends_with(".hdf5")) {
    throw UsageError(
        fmt::format("{}: the output must end in .h5 for a graph, or in .safetensors for weights",
                    out.string()));
  }
  source.protect_from(out);
  detail::require_writable(out);
  return has_weights ? convert_weights(source.name, out) : convert_graph(source, out, on_note);
}

}  // namespace gnn
