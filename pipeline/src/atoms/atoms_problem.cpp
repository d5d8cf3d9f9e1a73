#include "pipeline/src/atoms/atoms_problem.h"

#include <fmt/core.h>
#include <gnn/indexing/sampling.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/train/checkpoint.h>

#include "pipeline/src/atoms/atoms_settings.h"
#include "pipeline/src/atoms/force_scores.h"

namespace gnn::pipeline {
namespace {

class AtomsProblem : public Problem {
 public:
  AtomsProblem(const PotentialSpec& potential, StructureSplit data, double energy_weight,
               const Workplace& workplace)
      : potential_(potential),
        data_(std::move(data)),
        energy_weight_(energy_weight),
        device_(workplace.device),
        compute_(workplace.precision.compute) {
    spec_.architecture = {
        .name = potential.model, .hidden = potential.hidden, .layers = potential.layers};
    spec_.potential = potential;
    const auto rms = sqrt(mean(square(forces_of(data_.train)))).item<double>();
    force_scale_ = rms > 0 ? rms : 1;
    // The work of a typical force over an ångström, so that no unit changes the training.
    energy_scale_ = force_scale_ / potential.units.length_in_angstrom();
  }

  const ModelSpec& spec() const override { return spec_; }

  Module& new_model() override {
    model_ = make_potential(potential_);
    model_->set_scale(energy_scale_);
    model_->fit_offsets(atoms_of(data_.train, Device::cpu()), energies_of(data_.train));
    return *model_;
  }

  FitPlan steps(const RunConfig& config) const override {
    return {.batches = [this, size = config.batch_size().value_or(1)](const TakeStep& take_step) {
      const std::vector<int64_t> order = randperm(std::ssize(data_.train)).to_vector<int64_t>();
      Structures batch;
      for (size_t i = 0; i < order.size(); ++i) {
        batch.push_back(data_.train[order[i]]);
        if (std::ssize(batch) < size && i + 1 < order.size()) continue;
        take_step([&] { return loss_on(batch); });
        batch.clear();
      }
      refit_offsets();
    }};
  }

  std::string monitored() const override { return "val_loss"; }

  Metrics validate() const override {
    const ForceComparison val(*model_, data_.val, device_);
    Metrics scores = val.errors("val");
    scores["val_loss"] =
        loss_of(val.forces - val.true_forces, val.energies - val.true_energies, val.sizes)
            .item<double>();
    scores.merge(ForceComparison(*model_, data_.test, device_).errors("test"));
    return scores;
  }

  Test test() const override {
    const ForceComparison test(*model_, data_.test, device_);
    return {.scores = test.test_scores(), .parity = test.parity(potential_.units)};
  }

  std::string show(const Metrics& scores) const override {
    return show_force_scores(scores, potential_.units);
  }

 private:
  /// The squares of independent errors add up, so that of a frame's energy is divided by its atoms.
  Tensor loss_of(const Tensor& force_errors, const Tensor& energy_errors,
                 const Tensor& sizes) const {
    Tensor loss = mean(square(force_errors / force_scale_));
    if (energy_weight_ == 0) return loss;
    return loss +
           energy_weight_ * mean(square(energy_errors / energy_scale_) / sizes).to(loss.dtype());
  }

  Tensor loss_on(const Structures& batch) const {
    const PotentialResult result = model_->forward(atoms_of(batch, device_));
    const Tensor forces = upcast(result.forces);
    return loss_of(forces - forces_of(batch).to(forces.dtype()).to(device_),
                   result.energy - energies_of(batch).to(device_), sizes_of(batch).to(device_));
  }

  /// Forces say nothing of a constant for each element, so the network's own ones drift.
  void refit_offsets() const {
    const NoGradGuard no_grad;
    const PrecisionGuard compute(compute_);
    const std::map<int64_t, double> before = model_->offsets();
    std::vector<Tensor> energies;
    for (const auto pass : in_passes(data_.train))
      energies.push_back(model_->forward(atoms_of(pass, device_), {.forces = false}).energy);
    const Tensor errors = energies_of(data_.train).to(device_) - cat(energies);
    if (!all(isfinite(errors)).item<bool>()) return;  // The trainer reports that.
    model_->fit_offsets(atoms_of(data_.train, device_), errors);
    std::map<int64_t, double> offsets = model_->offsets();
    for (auto& [z, offset] : offsets) offset += before.at(z);
    model_->set_offsets(offsets);
  }

  PotentialSpec potential_;
  ModelSpec spec_;
  StructureSplit data_;
  double energy_weight_, force_scale_, energy_scale_;
  Device device_;
  PrecisionSettings compute_;
  std::unique_ptr<Potential> model_;
};

std::map<int64_t, double> elements_in(const Structures& structures) {
  std::map<int64_t, double> elements;
  for (const Structure& one : structures) {
    for (const int64_t z : one.z) elements[z] = 0;
  }
  return elements;
}

void note_shared_frames(const StructureSplit& split, const NoteHandler& on_note) {
  std::set<uint64_t> trained;
  for (const Structure& one : split.train) trained.insert(fingerprint_of(one));
  const auto shared = std::ranges::count_if(
      split.test, [&](const Structure& one) { return trained.contains(fingerprint_of(one)); });
  if (shared == 0) return;
  on_note(fmt::format("Test frames that are also in training, and so flatter the scores: {} of {}",
                      shared, split.test.size()));
}

}  // namespace

StructureSplit read_split(const RunConfig& config, const NoteHandler& on_note) {
  const Json& data = config.json()["data"];
  const std::string path = data["name"];
  const bool draws_test = data["test"].is_null();
  StructureSplit split = split_structures(path, read_labelled(path), data["split"], draws_test);
  if (draws_test) return split;
  split.test = read_labelled(data["test"]);
  require_known_elements(data["test"], split.test, elements_in(split.train));
  note_shared_frames(split, on_note);
  return split;
}

PreparedRun prepare_atoms_run(const DataSource& source, const std::vector<ConfigLayer>& layers,
                              const SavedRun* saved, const Workplace& workplace) {
  if (source.options.shard_features) throw UsageError("--shard-features does not apply to atoms");
  const RunConfig config = config_for_atoms(layers);
  const PotentialSpec potential = potential_of_config(config);
  const std::unique_ptr<Potential> model = make_potential(potential);  // for its checks
  const NoteHandler& on_note = workplace.on_note;
  StructureSplit data = read_split(config, on_note);
  const std::string elements = symbols_of(elements_in(data.train));
  if (saved != nullptr) {
    load_weights(saved->path, *model, SavedWeights::Last);
    if (const std::string known = symbols_of(model->offsets()); known != elements) {
      throw Error(fmt::format("{}: has the elements {}, and the run began with {}", source.name,
                              elements, known));
    }
  }
  on_note(fmt::format("Frames of {}: {} to train, {} to validate and {} to test", elements,
                      data.train.size(), data.val.size(), data.test.size()));
  if (RunConfig(layers).json()["data"]["energy_unit"].is_null()) {
    on_note(fmt::format(
        "The units are taken to be eV and {}; name others with --energy-unit and --length-unit",
        potential.units.length));
  }
  return {config, std::make_unique<AtomsProblem>(potential, std::move(data),
                                                 config.json()["energy_weight"], workplace)};
}

}  // namespace gnn::pipeline
