#pragma once

#include "pipeline/src/models/network.h"
#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/serving/served_model.h"

namespace gnn::pipeline {

/// The model of a saved run, with its feature preparation.
class TrainedModel : public ServedModel {
 public:
  /// The options override the run's settings.
  TrainedModel(SavedRun saved, const PredictorOptions& options);
  TrainedModel(const TrainedModel&) = delete;
  TrainedModel& operator=(const TrainedModel&) = delete;

  const Module& module() const override { return network_.module(); }
  GraphDataset read(const Settings& settings, const std::string& output) const override;
  void require_data_to_suffice() const override;
  GraphDataset adapted(GraphDataset dataset) const override;
  Predictions run(const GraphDataset& dataset) const override;

  /// Throws if `output` is the checkpoint, or belongs to the training data.
  void protect_inputs_from(const std::string& output) const;
  /// Tells where the edges are unlike those of the training. `is_undirected` is asked if it
  /// matters.
  void note_other_edges(bool has_weights, const std::function<bool()>& is_undirected) const;
  /// The data as the network takes it.
  std::pair<Batch, SideInputs> inputs_of(const GraphDataset& dataset) const;
  const SavedRun& saved() const { return saved_; }
  const Network& network() const { return network_; }

 private:
  SavedRun saved_;
  DataSource training_data_;
  Network network_;
};

}  // namespace gnn::pipeline
