#pragma once

// One HDF5 file that holds a model, or a whole training run. Link gnn::checkpoints or gnn::gnn.
//
// A save replaces the file only once the new one is whole on the disk, and throws if a weight, a
// buffer or the optimizer's state is NaN or infinite. A load checks everything first: if it throws,
// the model and the trainer are as they were.
//
// In a ProcessGroup every rank makes each call, and rank 0 writes. The file is the same for any
// number of ranks.

#include <gnn/train/trainer.h>

#include <filesystem>

namespace gnn {

/// The newest format that this release reads, and the one that it writes.
inline constexpr int kCheckpointVersion = 1;

/// The parameters and buffers alone. `config` is any text from which your program can build the
/// model again, such as make_model's JSON.
void save_weights(const std::filesystem::path& path, const Module& model,
                  const std::string& config = {});

/// The same, and all that the run needs to go on: the state of the optimizer, the schedule, the
/// loss scale and the process's random generator, and the history with its best weights.
void save_checkpoint(const std::filesystem::path& path, const Trainer& trainer,
                     const History& history = {}, const std::string& config = {});

enum class SavedWeights {
  Last,
  Best,  ///< the best epoch's, or the last if the file has no best epoch
};

/// Reads either kind of file into a model on any device, in any precision and storage.
void load_weights(const std::filesystem::path& path, Module& model,
                  SavedWeights which = SavedWeights::Best);

/// Restores a trainer and its model, and returns the history to hand to `fit`. The trainer must
/// have the same kind of optimizer. Its settings stay its own, except for the learning rates.
History load_checkpoint(const std::filesystem::path& path, Trainer& trainer);

/// The `config` that was saved.
std::string checkpoint_config(const std::filesystem::path& path);

}  // namespace gnn
