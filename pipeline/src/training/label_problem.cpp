#include "pipeline/src/training/label_problem.h"

#include <gnn/ranks/ranks.h>
#include <gnn/train/metrics.h>

#include "pipeline/src/models/registered.h"
#include "pipeline/src/training/training_data.h"

namespace gnn::pipeline {
namespace {

constexpr int64_t kMaxClassesInReport = 100;

class LabelProblem : public Problem {
 public:
  LabelProblem(ModelSpec spec, Batch data, SideInputs side, bool balances)
      : spec_(std::move(spec)),
        data_(std::move(data)),
        scored_(scored_part(data_)),
        side_(std::move(side)),
        class_weights_(balances ? balancing_weights(spec_, data_.y[data_.train_mask]) : Tensor()),
        test_scores_(spec_, data_.y[data_.train_mask]) {}

  const ModelSpec& spec() const override { return spec_; }

  Module& new_model() override {
    network_.reset();  // first, so that there are never two
    network_ = std::make_unique<Network>(spec_);
    return network_->module();
  }

  FitPlan steps(const RunConfig& config) const override {
    return steps_for(*network_, data_, side_, config, class_weights_);
  }

  std::string monitored() const override {
    return breaks_ties() ? kSelectionKey : Problem::monitored();
  }

  Metrics validate() const override {
    const Tensor out = predict();
    Metrics metrics = scores_of(*network_, spec_.task, out, scored_);
    if (!breaks_ties()) return metrics;
    metrics[kSelectionKey] = selection_score(*network_, out[scored_.val_mask],
                                             scored_.y[scored_.val_mask], class_weights_);
    return metrics;
  }

  Test test() const override {
    const Tensor out = predict()[scored_.test_mask], labels = scored_.y[scored_.test_mask];
    const bool has_confusion =
        spec_.task == Task::Classification && spec_.outputs <= kMaxClassesInReport;
    return {test_scores_.measure(out, labels),
            has_confusion ? confusion_matrix(out, labels) : Tensor()};
  }

  std::string show(const Metrics& scores) const override { return test_scores_.show(scores); }

 private:
  Tensor predict() const { return network_->predict(scored_, side_, {.distributed = true}); }

  /// On a table, many epochs tie: at the majority's score, or at 100 %.
  bool breaks_ties() const {
    return spec_.task == Task::Classification &&
           (class_weights_.defined() || spec_.architecture.name == "edge_sage" || spec_.typed ||
            spec_.encoder.nodes.form == FeatureEncoding::Form::Table);
  }

  ModelSpec spec_;
  Batch data_, scored_;
  SideInputs side_;
  /// Undefined without `--balance`.
  Tensor class_weights_;
  TestScores test_scores_;
  std::unique_ptr<Network> network_;
};

}  // namespace

GraphDataset load_training_data(DataSource& source, const SavedRun* saved,
                                const NoteHandler& on_note) {
  if (saved != nullptr) source.options.schema = saved->spec.encoder.schema;
  if (saved != nullptr && source.is_file()) source.options.task = saved->spec.task;
  GraphDataset dataset = source.load(on_note);
  require_labels_and_split(dataset, source);
  if (source.options.shard_features && dataset.has_many_graphs())
    throw UsageError("--shard-features is for one graph, not many");
  if (saved != nullptr) saved->spec.align_labels(dataset, on_note);
  return dataset;
}

void require_model_of_labels(const RunConfig& given) {
  if (const std::string model = given.name_of("model"); !is_registered(model))
    throw UsageError("--model " + model +
                     " predicts links; add --task link, or take another model");
}

std::unique_ptr<Problem> label_problem(ModelSpec spec, Batch data, SideInputs side, bool balances) {
  return std::make_unique<LabelProblem>(std::move(spec), std::move(data), std::move(side),
                                        balances);
}

PreparedRun prepare_graph_run(DataSource source, std::vector<ConfigLayer> layers,
                              const SavedRun* saved, const Workplace& workplace) {
  const auto& [device, precision, on_note] = workplace;
  const RunConfig given(layers);
  require_model_of_labels(given);
  GraphDataset dataset = load_training_data(source, saved, on_note);
  layers.insert(layers.begin(), defaults_for(dataset, given));
  const RunConfig config(layers);
  ModelSpec spec = saved != nullptr ? saved->spec : ModelSpec::fit(dataset, config);
  explain_inputs(dataset, spec, on_note);
  if (world_size() > 1 && !spec.encoder.has_many_graphs && config.fanout().empty()) {
    on_note(
        "Every rank computes the whole graph, which saves no time; --partition or --fanout divides "
        "the work");
  }
  EncodedGraph encoded = spec.encode(std::exchange(dataset, {}), precision, on_note);
  SideInputs side = side_inputs(spec, encoded, device, precision);
  Batch data = placed(std::exchange(encoded, {}).data, device, precision);
  return {config,
          label_problem(std::move(spec), std::move(data), std::move(side), config.balances())};
}

}  // namespace gnn::pipeline
