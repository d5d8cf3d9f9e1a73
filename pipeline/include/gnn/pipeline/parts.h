#pragma once

// What `gnn partition` does, and `gnn predict` on parts. See docs/partitioning.md.

#include <gnn/datasets/partition.h>
#include <gnn/pipeline/predictor.h>

namespace gnn {

struct PartitionRequest {
  PartitionOptions cut = {};
  /// Calls stream_parts, with a buffer of so many MiB, in place of write_parts.
  bool streams = false;
  int buffer_mb = 1024;
};

/// Reads what the "data" settings name, draws its split if it has none, and writes its parts.
PartitionSummary partition_dataset(const Settings& settings, const std::filesystem::path& folder,
                                   const PartitionRequest& request,
                                   const NoteHandler& on_note = print_note);

/// Whether the data that `settings` name, or else the checkpoint's own, is a folder of parts.
bool predicts_from_parts(const std::filesystem::path& checkpoint, const Settings& settings);

struct PartPredictions {
  WrittenPredictions written;
  Device device;
  Precision precision;
};

/// Predictor::predict_to_file for a checkpoint of `gnn train`, with each rank computing a part of
/// the graph. Data that is no folder of parts is cut first. Every rank calls it, and the first one
/// gathers the outputs and writes them, in the order of the whole graph.
PartPredictions predict_on_parts(const std::filesystem::path& checkpoint, const Settings& settings,
                                 const std::filesystem::path& out,
                                 const PredictorOptions& options = {});

}  // namespace gnn
