#pragma once

// Each command calls the library, and prints its result.

#include <gnn/pipeline/any_dataset.h>
#include <gnn/pipeline/parts.h>
#include <gnn/pipeline/run_training.h>

namespace gnn::cli {

/// What the flags of any command may have set.
struct Flags {
  Flags() { settings.origin = "the flags"; }

  /// The flags that stand for keys of a config.
  Settings settings;
  ComputeOptions compute;
  TrainingOptions training;
  std::string model, weights, weights_prefix, checkpoint, inputs, out;
  std::optional<int64_t> top;
  std::vector<std::string> sources;
  PartitionRequest partition;
  bool last = false;
  bool json = false;
};

void train(const Flags& flags);
void eval(const Flags& flags);
void predict(const Flags& flags);
void convert(const Flags& flags);
void info(const Flags& flags);
void partition(const Flags& flags);
/// What predict does, on all ranks if it is given --partition or a folder of parts.
void predict_on_ranks(const Flags& flags);
/// What info does with typed data.
void typed_info(const RelatedTables& tables, bool as_json);
void typed_info(const KnowledgeGraph& graph, bool as_json);
/// What info does with a file of import_model.
void model_info(const std::string& path, bool as_json);
/// What info does with the checkpoint of a potential.
void potential_info(const std::string& path, bool as_json);

}  // namespace gnn::cli
