#pragma once

#include <gnn/pipeline/predictor.h>

#include "pipeline/src/config/data_source.h"

namespace gnn::pipeline {

/// What a Predictor holds: a model on its device, in evaluation mode. Nothing in it changes.
class ServedModel {
 public:
  virtual ~ServedModel() = default;

  virtual const Module& module() const = 0;
  /// Reads data as this model needs it. `output`, if any, must not be one of the inputs.
  virtual GraphDataset read(const Settings& settings, const std::string& output) const = 0;
  /// Throws if the model needs what a Data cannot hold, such as ids or categories.
  virtual void require_data_to_suffice() const {}
  /// Gives data that read() has not seen the form that read() would have given it.
  virtual GraphDataset adapted(GraphDataset dataset) const { return dataset; }
  /// The caller holds the precision and the NoGradGuard. `out` is as the model gave it.
  virtual Predictions run(const GraphDataset& dataset) const = 0;
  /// The same for what read() gives. The caller holds only the NoGradGuard.
  virtual Predictions run_on_files(const Settings& settings, const std::string& output) const;

  virtual bool predicts_links() const { return false; }
  /// The caller holds the NoGradGuard.
  virtual Recommendations recommend(const RecommendationRequest& request,
                                    const std::string& output) const;

  const Device device;
  const Precision precision;
  const std::optional<int> threads;
  const NoteHandler on_note;

 protected:
  ServedModel(const ComputeOptions& compute, NoteHandler handler);

  void place(Module& model) const;
  GraphDataset load(DataSource source, const std::string& output) const;
};

/// Moves and casts the model, and ends its training mode.
void place_model(Module& model, Device device, const Precision& precision);

/// For any checkpoint.
std::unique_ptr<ServedModel> open_checkpoint(const std::string& path,
                                             const PredictorOptions& options);

}  // namespace gnn::pipeline
