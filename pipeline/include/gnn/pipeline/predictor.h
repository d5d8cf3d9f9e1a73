#pragma once

// Predictions and scores from a saved model. docs/serving.md has examples.

#include <gnn/datasets/xyz.h>
#include <gnn/pipeline/potential_spec.h>
#include <gnn/pipeline/recommendations.h>
#include <gnn/pipeline/settings.h>
#include <gnn/train/checkpoint.h>

namespace gnn {

namespace pipeline {
class ServedModel;
}

struct PredictorOptions {
  /// The precision is by default that in which the model was trained.
  ComputeOptions compute = {};
  SavedWeights weights = SavedWeights::Best;
  /// Any thread that predicts may call it.
  NoteHandler on_note = print_note;
  /// For from_weights: only the tensors under this prefix are loaded, as by select_prefix. If none
  /// of the file's weights has it, it is looked for among all the file's tensors.
  std::string weights_prefix = {};
};

struct WrittenPredictions {
  int64_t rows, outputs;
  /// See Predictions::Csv.
  int64_t guarded_cells = 0;
};

struct RecommendationRequest {
  /// The most links for each source.
  int64_t top = 10;
  /// The ids of the sources to serve; by default all.
  std::vector<std::string> sources = {};
  /// The files with the nodes and the known links; by default those of training.
  Settings data = {};
};

/// A saved model with its feature preparation. Any number of threads may use one at once, and
/// copies share the model.
///
///     const auto predictions = gnn::Predictor("run.h5").predict("edges.csv", "nodes.csv");
class Predictor {
 public:
  /// A checkpoint of `gnn train` or run_training, or one whose config is a model's JSON.
  explicit Predictor(const std::filesystem::path& checkpoint, const PredictorOptions& options = {});
  /// A JSON file of make_model's arguments, or of a registered model's, and its state_dict. Such a
  /// model takes the features as they are.
  static Predictor from_weights(const std::filesystem::path& model_json,
                                const std::filesystem::path& weights,
                                const PredictorOptions& options = {});

  /// Reads files as the training data was read. With no "data" in `settings`, it is that data.
  GraphDataset read(const Settings& settings = {}) const;

  /// A row for each node, or for each graph. The data is raw: it is prepared as in training. Throws
  /// if an output is NaN or infinite.
  Predictions predict(const GraphDataset& dataset) const;
  Predictions predict(const Batch& graphs) const;
  Predictions predict(const Data& graph) const;
  /// For a column of related tables, `graph` is their folder.
  Predictions predict(const std::filesystem::path& graph,
                      const std::filesystem::path& nodes = {}) const;

  /// Reads, predicts, and writes a .npy, .csv or .jsonl file, or for a potential an .xyz with a
  /// frame for each row. It refuses to replace an input.
  WrittenPredictions predict_to_file(const Settings& settings,
                                     const std::filesystem::path& out) const;

  /// Whether it is a model of links, ratings or triples, and so recommends in place of predicting.
  bool predicts_links() const;
  /// Each source's best links, among those that the data does not have. Each call reads the files.
  Recommendations recommend(const RecommendationRequest& request = {}) const;
  /// The same, as a .csv or .jsonl file with a row for each link.
  WrittenPredictions recommend_to_file(const RecommendationRequest& request,
                                       const std::filesystem::path& out) const;

  /// Whether it is a potential. The three calls below throw if it is not.
  bool predicts_forces() const;
  /// The frames with graph("energy"), graph("virial"), node("forces"), node("energies") and, if
  /// periodic, graph("stress"), in the model's units. Their own results get the prefix "ref_".
  std::vector<XyzFrame> predict_frames(std::vector<XyzFrame> frames) const;
  const Potential& potential() const;
  const PotentialSpec& potential_spec() const;

  Device device() const;
  const Precision& precision() const;
  const Module& module() const;

 private:
  explicit Predictor(std::shared_ptr<const pipeline::ServedModel> model);

  std::shared_ptr<const pipeline::ServedModel> model_;
};

struct Evaluation {
  /// By the keys of `gnn eval --json`.
  Metrics scores;
  std::string summary;
  Device device;
  Precision precision;
};

/// Scores a checkpoint of `gnn train` on its own data and split, or on the data in `settings`.
Evaluation evaluate_checkpoint(const std::filesystem::path& checkpoint,
                               const Settings& settings = {}, const PredictorOptions& options = {});

}  // namespace gnn
