#include "pipeline/src/atoms/served_potential.h"

#include <fmt/core.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <algorithm>

#include "gnn/internal/base/text.h"
#include "io/internal/file.h"
#include "pipeline/src/atoms/atoms_problem.h"
#include "pipeline/src/atoms/atoms_settings.h"
#include "pipeline/src/atoms/force_scores.h"
#include "pipeline/src/atoms/potential_file.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn::pipeline {
namespace {

/// What ASE takes for a calculator's results. Those of a file do not belong to the predicted ones.
constexpr std::pair<Owner, const char*> kResultNames[] = {
    {Owner::Graph, "energy"}, {Owner::Graph, "free_energy"}, {Owner::Graph, "stress"},
    {Owner::Graph, "virial"}, {Owner::Node, "forces"},       {Owner::Node, "energies"},
    {Owner::Node, "stresses"}};

void keep_results_as_reference(Data& data) {
  const auto is_taken = [&](std::string_view prefix) {
    return std::ranges::any_of(data.attributes, [&](const auto& attribute) {
      return detail::lower_case(attribute.first.second).starts_with(prefix);
    });
  };
  std::string prefix = is_taken("ref_") || is_taken("dft_") ? "old_" : "ref_";
  while (is_taken(prefix)) prefix += "old_";
  for (const auto& [owner, name] : kResultNames) {
    auto found = data.attributes.extract({owner, name});
    if (found.empty()) continue;
    found.key().second.insert(0, prefix);
    data.attributes.insert(std::move(found));
  }
}

bool has_volume(const Structure& structure) {
  const std::vector<double>& c = structure.cell;
  return c[0] * (c[4] * c[8] - c[5] * c[7]) - c[1] * (c[3] * c[8] - c[5] * c[6]) +
             c[2] * (c[3] * c[7] - c[4] * c[6]) !=
         0;
}

PotentialResult finite_on_cpu(PotentialResult result) {
  for (Tensor* part :
       {&result.energy, &result.atom_energies, &result.forces, &result.virial, &result.stress}) {
    if (!part->defined()) continue;
    *part = part->to(Device::cpu()).to(DType::Float64);
    if (!all(isfinite(*part)).item<bool>())
      throw Error("some energies or forces are NaN or infinite; try a wider precision");
  }
  return result;
}

class ServedPotential : public ServedModel {
 public:
  ServedPotential(const std::string& path, PotentialSpec potential, std::optional<SavedRun> run,
                  const PredictorOptions& options)
      : ServedModel(run ? run->compute(options.compute) : options.compute, options.on_note),
        spec(std::move(potential)),
        model(make_potential(spec)),
        path_(std::filesystem::absolute(path)) {
    if (run) training.emplace(std::vector{run->settings});
    model->to(exact_type(precision));
    load_weights(path, *model, options.weights);
    place(*model);
    model->requires_grad_(false);
  }

  const Module& module() const override { return *model; }
  GraphDataset read(const Settings&, const std::string&) const override { refuse_graphs(); }
  Predictions run(const GraphDataset&) const override { refuse_graphs(); }

  std::vector<XyzFrame> predict(const std::string& origin, std::vector<XyzFrame> frames) const {
    const Structures structures = structures_of(origin, frames);
    require_known_elements(origin, structures, model->offsets());
    const PrecisionGuard compute(precision.compute);
    const NoGradGuard no_grad;
    for (const auto pass : in_passes(structures)) {
      const PotentialResult result =
          finite_on_cpu(model->forward(atoms_of(pass, device), {.stress = true}));
      for (int64_t i = 0, first = 0; const Structure& one : pass) {
        Data& data = frames[one.frame - 1].data;
        keep_results_as_reference(data);
        data.node("forces") = result.forces.slice(0, first, first + one.size());
        data.node("energies") = result.atom_energies.slice(0, first, first + one.size());
        data.graph("energy") = result.energy.slice(0, i, i + 1);
        data.graph("virial") = result.virial.slice(0, i, i + 1);
        if (one.is_periodic() && has_volume(one))
          data.graph("stress") = result.stress.slice(0, i, i + 1);
        first += one.size();
        ++i;
      }
    }
    return frames;
  }

  void protect_from(const std::string& output) const {
    refuse_to_replace(path_, output);
    if (!training) return;
    for (const char* key : {"name", "test"}) {
      const Json& file = training->json()["data"][key];
      if (!file.is_null()) refuse_to_replace(file.get<std::string>(), output);
    }
  }

  std::string training_file() const { return training ? training->name_of("data") : ""; }

  const PotentialSpec spec;
  const std::unique_ptr<Potential> model;
  /// None for a file of save_potential.
  std::optional<RunConfig> training;

 private:
  [[noreturn]] static void refuse_graphs() {
    throw UsageError("the model is a potential, and takes atoms: call predict_frames");
  }

  std::filesystem::path path_;
};

const ServedPotential& as_potential(const ServedModel& model) {
  const auto* potential = dynamic_cast<const ServedPotential*>(&model);
  if (potential == nullptr)
    throw UsageError("the model is no potential: it was not trained on the atoms of an .xyz file");
  return *potential;
}

}  // namespace

std::unique_ptr<ServedModel> served_potential(const std::string& path,
                                              const PredictorOptions& options) {
  std::optional<PotentialSpec> spec = saved_potential(path);
  if (!spec) throw Error(path + ": holds no potential");
  std::optional<SavedRun> run;
  if (nlohmann::json::parse(checkpoint_config(path)).contains("data")) run = SavedRun::read(path);
  return std::make_unique<ServedPotential>(path, std::move(*spec), std::move(run), options);
}

Evaluation evaluate_potential(const std::string& path, const Settings& settings,
                              const PredictorOptions& options) {
  const std::unique_ptr<ServedModel> opened = served_potential(path, options);
  const ServedPotential& served = as_potential(*opened);
  const std::string file = xyz_file_for(settings, served.training_file());
  const StructureSplit data = served.training && file == served.training_file()
                                  ? read_split(*served.training, options.on_note)
                                  : StructureSplit{.test = read_labelled(file)};
  require_known_elements(file, data.test, served.model->offsets());

  const PrecisionGuard compute(served.precision.compute);
  const NoGradGuard no_grad;
  Metrics scores = ForceComparison(*served.model, data.test, served.device).test_scores();
  std::string summary =
      fmt::format("{} on {}{} in {}\nTest force MAE {:.4g}{}", served.spec.model,
                  data.val.empty() ? fmt::format("all {} frames of ", data.test.size()) : "",
                  std::filesystem::path(file).filename().string(), to_string(served.precision),
                  scores.at("test_force_mae"), show_force_scores(scores, served.spec.units));
  if (!data.val.empty()) {
    scores.merge(ForceComparison(*served.model, data.val, served.device).errors("val"));
    summary += fmt::format("\nValidation force MAE {:.4g}, energy MAE {:.4g}",
                           scores.at("val_force_mae"), scores.at("val_energy_mae"));
  }
  return {scores, summary, served.device, served.precision};
}

WrittenPredictions predict_xyz_file(const ServedModel& model, const Settings& settings,
                                    const std::filesystem::path& out) {
  const ServedPotential& served = as_potential(model);
  if (!is_xyz_path(out))
    throw UsageError(fmt::format("{}: for a potential, --out must end in .xyz", out.string()));
  const std::string file = xyz_file_for(settings, served.training_file());
  detail::require_writable(out);
  refuse_to_replace(settings.file, out);
  refuse_to_replace(file, out);
  served.protect_from(out);
  const std::vector<XyzFrame> frames = served.predict(file, read_xyz(file));
  write_xyz(out, frames);
  return {std::ssize(frames), 1};
}

}  // namespace gnn::pipeline

namespace gnn {

bool Predictor::predicts_forces() const {
  return dynamic_cast<const pipeline::ServedPotential*>(model_.get()) != nullptr;
}

const Potential& Predictor::potential() const { return *pipeline::as_potential(*model_).model; }

const PotentialSpec& Predictor::potential_spec() const {
  return pipeline::as_potential(*model_).spec;
}

std::vector<XyzFrame> Predictor::predict_frames(std::vector<XyzFrame> frames) const {
  const pipeline::ThreadCountGuard threads(model_->threads);
  return pipeline::as_potential(*model_).predict("predict_frames", std::move(frames));
}

}  // namespace gnn
