#pragma once

#include <gnn/pipeline/run_training.h>

#include "pipeline/src/saved/saved_run.h"
#include "pipeline/src/training/chart.h"
#include "pipeline/src/training/scores.h"

namespace gnn::pipeline {

/// Where and how a problem's model computes, and who hears the notes on its data.
struct Workplace {
  Device device;
  Precision precision;
  NoteHandler on_note;
};

/// Prepared data, with all that a run needs to know of its task: the model, steps and scores.
class Problem {
 public:
  struct Test {
    /// Beyond those of validate(), such as a baseline's.
    Metrics scores;
    /// It may be undefined.
    Tensor confusion = {};
    std::vector<Parity> parity = {};
  };

  virtual ~Problem() = default;
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  virtual const ModelSpec& spec() const = 0;
  Score score() const { return Score::of(spec()); }
  /// A model with fresh weights, on the CPU. The calls below use it, until the next one is made.
  virtual Module& new_model() = 0;
  /// A plan with the steps of an epoch.
  virtual FitPlan steps(const RunConfig& config) const = 0;
  /// The metric of validate() that picks the best epoch.
  virtual std::string monitored() const { return score().key_for("val"); }

  // These two run in evaluation mode, with no gradient.

  /// "val_loss", and the score of the validation and test parts.
  virtual Metrics validate() const = 0;
  virtual Test test() const = 0;
  /// The scores of test() as a line or two, each with its line end before it.
  virtual std::string show(const Metrics& scores) const = 0;

 protected:
  Problem() = default;
};

/// A problem, and the settings with the defaults that suit it.
struct PreparedRun {
  RunConfig config;
  std::unique_ptr<Problem> problem;
};

// These read the data. A saved run reads it as it did at first, with the same classes and split.
// `layers` are all the settings that were given.

/// Labels of the nodes of one graph, or of many graphs.
PreparedRun prepare_graph_run(DataSource source, std::vector<ConfigLayer> layers,
                              const SavedRun* saved, const Workplace& workplace);
/// A column of related tables, links, ratings or triples.
PreparedRun prepare_typed_run(DataSource source, const std::vector<ConfigLayer>& layers,
                              const SavedRun* saved, const Workplace& workplace);

}  // namespace gnn::pipeline
