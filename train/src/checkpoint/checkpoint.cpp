#include <gnn/ops/reduce.h>
#include <gnn/train/checkpoint.h>

#include <climits>
#include <cmath>
#include <set>

#include "distributed/internal/replicas.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/nn/state_dict.h"
#include "io/internal/file.h"
#include "train/src/checkpoint/training_state.h"

namespace gnn {

using namespace detail;

namespace {

const std::string kBestWeights = "best/weights";
const std::string kAmongTheBest = ", among the best epoch's weights";
const std::string kMetrics = "history/metrics";
constexpr std::pair<const char*, double EpochRecord::*> kColumns[] = {
    {"history/loss", &EpochRecord::loss},
    {"history/lr", &EpochRecord::lr},
    {"history/loss_scale", &EpochRecord::loss_scale}};

std::string storage_name(const ParameterOptions& options) {
  if (options.storage == StorageKind::RowSparse) return "row_sparse";
  return options.grad_storage == StorageKind::RowSparse ? "row_sparse_grad" : "dense";
}

Datasets datasets_of(const Module& model, const std::string& config) {
  GNN_CHECK(config.find('\0') == std::string::npos, "checkpoint",
            "the config must be text, but holds a zero byte");
  Datasets datasets = {{"config", config}};
  const auto parameters = model.named_parameters();
  const StateDict state = model.state_dict();
  const size_t distinct = state.size() - model.named_aliases().size();
  for (size_t i = 0; i < distinct; ++i) {
    const std::string path = path_in(i < parameters.size() ? "weights" : "buffers", state[i].first);
    GNN_CHECK(datasets.emplace(path, state[i].second).second, "checkpoint",
              "two parts of the model are named '{}'", state[i].first);
  }
  for (const auto& [name, parameter] : parameters) {
    if (parameter.options().grad_storage == StorageKind::Dense) continue;
    datasets[path_in("storage", name)] = storage_name(parameter.options());
  }
  return datasets;
}

// A buffer may hold minus infinity, as a mask of scores does. In the history, the schedule and
// the rates, NaN stands for none.
void require_finite(const std::filesystem::path& path, const Datasets& datasets) {
  for (const auto& [name, dataset] : datasets) {
    const auto* values = std::get_if<Tensor>(&dataset);
    if (values == nullptr || !values->is_floating() || values->numel() == 0) continue;
    if (name.starts_with("history/") || name == "schedule/best" || name == "optimizer/lr") continue;
    const std::string part = name.substr(name.rfind('/') + 1);
    const bool is_buffer = datasets.contains("buffers/" + part);
    GNN_CHECK(amax(*values).item<double>() < INFINITY &&
                  (is_buffer || amin(*values).item<double>() > -INFINITY),
              path.string(), "is not {}, because '{}' in {} holds NaN or infinity",
              is_taken(path) ? "replaced" : "written", name_of_part(part),
              name.substr(0, name.rfind('/')));
  }
}

void save_history(const History& history, Datasets& into) {
  const auto column = [&](const auto& value_in) {
    std::vector<double> values(history.epochs.size());
    std::ranges::transform(history.epochs, values.begin(), value_in);
    return reals(values);
  };
  for (const auto& [path, field] : kColumns) into[path] = column(field);
  std::set<std::string> metrics;
  for (const EpochRecord& record : history.epochs) {
    for (const auto& entry : record.metrics) metrics.insert(entry.first);
  }
  for (const std::string& name : metrics) {
    into[path_in(kMetrics, name)] = column([&](const EpochRecord& record) {
      return record.metrics.contains(name) ? record.metrics.at(name) : NAN;
    });
  }
  into["best/epoch"] = integer(history.best_epoch);
  for (const auto& [name, value] : history.best_weights) into[path_in(kBestWeights, name)] = value;
}

History read_history(Contents& file) {
  History history;
  history.epochs.resize(file.reals(kColumns[0].first).size());
  const auto column = [&](const std::string& path) {
    std::vector<double> values = file.reals(path);
    if (values.size() != history.epochs.size()) {
      file.add_fault(fmt::format("'{}' has {} values for {} epochs", path, values.size(),
                                 history.epochs.size()));
    }
    values.resize(history.epochs.size());
    return values;
  };
  for (const auto& [path, field] : kColumns) {
    for (size_t i = 0; const double value : column(path)) history.epochs[i++].*field = value;
  }
  for (const std::string& name : file.names_in(kMetrics)) {
    for (size_t i = 0; const double value : column(path_in(kMetrics, name))) {
      history.epochs[i++].metrics[name] = value;
    }
  }
  for (int epoch = 0; EpochRecord & record : history.epochs) record.epoch = ++epoch;
  history.best_epoch = static_cast<int>(file.integer("best/epoch", 0, std::ssize(history.epochs)));
  history.best_weights = file.tensors_in(kBestWeights);
  return history;
}

StateDict last_weights(Contents& file) {
  StateDict state = file.tensors_in("weights");
  for (auto& buffer : file.tensors_in("buffers")) state.push_back(std::move(buffer));
  return state;
}

bool fits(Contents& file, const Module& model, const StateDict& state, const std::string& where) {
  const std::vector<std::string> faults = misfits(model, state);
  for (const std::string& fault : faults) file.add_fault(fault + where);
  return faults.empty();
}

// The state of rows that are updated lazily means something else than that of dense ones.
void check_storage(Contents& file, const Module& model) {
  for (const auto& [name, parameter] : model.named_parameters()) {
    if (!file.has(path_in("weights", name))) continue;
    const std::string path = path_in("storage", name);
    const std::string saved = file.has(path) ? file.text(path) : "dense";
    const std::string own = storage_name(parameter.options());
    if (saved.starts_with("row_sparse") ? own == "dense" : saved != own) {
      file.add_fault(
          fmt::format("'{}' was trained as {}, and is {} in the model", name, saved, own));
    }
  }
}

}  // namespace

void save_weights(const std::filesystem::path& path, const Module& model,
                  const std::string& config) {
  Datasets datasets;
  fail_together([&] {
    datasets = datasets_of(model, config);
    require_finite(path, datasets);
  });
  write_contents(path, std::move(datasets), Shards(model));
}

void save_checkpoint(const std::filesystem::path& path, const Trainer& trainer,
                     const History& history, const std::string& config) {
  const Module& model = TrainingState::model_of(trainer);
  Datasets datasets;
  fail_together([&] {
    datasets = datasets_of(model, config);
    TrainingState::save(trainer, datasets);
    save_history(history, datasets);
    require_finite(path, datasets);
  });
  write_contents(path, std::move(datasets), Shards(model));
}

void load_weights(const std::filesystem::path& path, Module& model, SavedWeights which) {
  StateDict state;
  Shards(model).read(path, [&](const RowFilter& own_rows) {
    std::optional<Contents> file;
    if (which == SavedWeights::Best) file.emplace(path, std::vector<std::string>{"best"}, own_rows);
    const bool has_best =
        file && file->has("best/epoch") && file->integer("best/epoch", 0, INT_MAX) > 0;
    state = has_best ? file->tensors_in(kBestWeights)
                     : last_weights(file.emplace(
                           path, std::vector<std::string>{"weights", "buffers"}, own_rows));
    fits(*file, model, state, has_best ? kAmongTheBest : "");
    file->refuse_faults();
  });
  model.load_state_dict(state);
}

History load_checkpoint(const std::filesystem::path& path, Trainer& trainer) {
  Module& model = TrainingState::model_of(trainer);
  StateDict state;
  TrainingState::Restore restore;
  History history;
  Shards(model).read(path, [&](const RowFilter& own_rows) {
    Contents file(path, {}, own_rows);
    state = last_weights(file);
    const bool last_fits = fits(file, model, state, "");
    if (!file.has("optimizer/name")) {
      file.add_fault("it holds weights alone, and no training run; read it with load_weights");
      file.refuse_faults();
    }
    check_storage(file, model);
    restore = TrainingState::read(file, state, trainer);
    history = read_history(file);
    if (last_fits && !history.best_weights.empty()) {
      fits(file, model, history.best_weights, kAmongTheBest);
    }
    file.refuse_faults();
  });
  model.load_state_dict(state);
  restore();
  return history;
}

std::string checkpoint_config(const std::filesystem::path& path) {
  Contents file(path, {"config"});
  std::string config = file.text("config");
  file.refuse_faults();
  return config;
}

}  // namespace gnn
