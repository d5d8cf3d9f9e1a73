#pragma once

#include <gnn/pipeline/predictor.h>

namespace gnn {

struct WrittenOutputs {
  std::vector<std::pair<std::string, Shape>> outputs;
  Device device;
  /// As `--precision` names it.
  std::string precision;
};

/// What `gnn predict` does with a file of import_model. The inputs are the arrays of an `.npz` by
/// name, or if `inputs` is empty, the fields of the dataset in `settings` under PyG's names. `out`
/// is an `.npz`, or for one output also a `.npy`, `.csv` or `.jsonl`. With no precision in
/// `options`, the model keeps its own.
WrittenOutputs predict_imported(const std::filesystem::path& model,
                                const std::filesystem::path& inputs, const Settings& settings,
                                const std::filesystem::path& out,
                                const PredictorOptions& options = {});

}  // namespace gnn
