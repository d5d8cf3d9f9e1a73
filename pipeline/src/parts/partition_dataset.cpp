#include <gnn/pipeline/parts.h>

#include "datasets/internal/part_rows.h"
#include "pipeline/src/config/run_config.h"
#include "pipeline/src/parts/part_inputs.h"

namespace gnn {

PartitionSummary partition_dataset(const Settings& settings, const std::filesystem::path& folder,
                                   const PartitionRequest& request, const NoteHandler& on_note) {
  const pipeline::DataSource source = pipeline::data_source_of(settings);
  if (source.is_typed()) pipeline::refuse_typed_parts(source);
  if (request.streams && !source.is_file())
    throw UsageError("--stream needs an .npz, or a folder of .npy files");
  detail::require_new_folder(folder);
  PartitionSummary summary =
      request.streams ? stream_parts(folder, source.name, request.cut, source.options,
                                     {.buffer_bytes = int64_t{request.buffer_mb} << 20})
                      : write_parts(folder, source.load(on_note), request.cut, source.options);
  for (const std::string& note : summary.notes) on_note(note);
  return summary;
}

}  // namespace gnn
