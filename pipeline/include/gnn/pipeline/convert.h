#pragma once

#include <gnn/pipeline/settings.h>

namespace gnn {

/// Writes the dataset in the "data" settings as an HDF5 graph file, if `out` ends in ".h5". If it
/// ends in ".safetensors", "data" names weights or a checkpoint. Returns the counts of what it
/// wrote: "graphs", "nodes" and "edges", or "tensors".
std::vector<std::pair<std::string, int64_t>> convert(const Settings& settings,
                                                     const std::filesystem::path& out,
                                                     const NoteHandler& on_note = print_note);

}  // namespace gnn
