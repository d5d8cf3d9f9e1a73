#include <limits>

#include "cli/commands.h"
#include "cli/program.h"
#include "cli/run_config.h"

namespace {

using namespace gnn::cli;

constexpr const char* kJsonHelp = "Print the result as one JSON object";
const CLI::Range kAtLeastOne(1, std::numeric_limits<int>::max(), "at least 1");
const CLI::Validator kPath([](std::string& text) { return text.empty() ? "needs a path" : ""; },
                           "");

CLI::IsMember one_of(const char* section) {
  return CLI::IsMember(names_in_section(section), CLI::ignore_case);
}

/// A flag that stands for the config's key at `pointer`.
template <class T>
CLI::Option* add_setting(CLI::App& app, TrainFlags& flags, const char* flag, const char* pointer,
                         const char* help) {
  const auto store = [&flags, pointer](const T& value) {
    flags.settings[nlohmann::json::json_pointer(pointer)] = value;
  };
  CLI::Option* option = app.add_option_function<T>(flag, store, help);
  return std::is_arithmetic_v<T> ? option->transform(decimal()) : option;
}

void add_settings(CLI::App& app, TrainFlags& flags) {
  const auto name = [&](const char* flag, const char* section, const char* pointer,
                        const char* help) {
    add_setting<std::string>(app, flags, flag, pointer, help)->transform(one_of(section));
  };
  const auto count = [&](const char* flag, const char* pointer, const char* help) {
    add_setting<int64_t>(app, flags, flag, pointer, help)->check(kAtLeastOne);
  };
  const auto number = [&](const char* flag, const char* pointer, const char* help) {
    add_setting<double>(app, flags, flag, pointer, help);
  };
  name("--dataset", "data", "/data/name", "The graph; 'generated' needs no files");
  name("--model", "model", "/model/name", "The model, with its usual recipe; by default gcn");
  count("--hidden", "/model/hidden",
        "Hidden channels, for each head in gat and gatv2; by default the model's own");
  name("--optimizer", "optimizer", "/optimizer/name", "By default adam");
  number("--lr", "/optimizer/lr", "The learning rate; by default the model's own");
  number("--weight-decay", "/optimizer/weight_decay", "By default 5e-4");
  number("--max-grad-norm", "/optimizer/max_grad_norm", "Clip the gradients to this norm");
  name("--schedule", "schedule", "/schedule/name", "Of the learning rate; by default constant");
  add_setting<int64_t>(app, flags, "--warmup", "/schedule/warmup",
                       "Epochs in which the rate rises");
  count("--epochs", "/epochs", "Full-batch steps in a run; by default 200");
  count("--patience", "/patience",
        "Stop after this many epochs with no better validation accuracy");
  add_setting<int64_t>(app, flags, "--seed", "/seed",
                       "The first run's seed, by default 0; each later run adds 1");
  count("--runs", "/runs", "Runs to average; by default 1");
}

void add_train(CLI::App& program, TrainFlags& flags) {
  CLI::App& app = *program.add_subcommand("train", "Train a model and report its test accuracy");
  app.add_option("--config", flags.config, "A JSON file of settings, which flags override")
      ->check(kPath);
  add_settings(app, flags);
  add_compute_flags(app, flags.compute);
  CLI::Option* checkpoint = app.add_option("--checkpoint", flags.checkpoint,
                                           "An HDF5 file, saved at the end and on Ctrl-C")
                                ->check(kPath);
  app.add_option("--checkpoint-every", flags.checkpoint_every, "Also save it every so many epochs")
      ->check(kAtLeastOne)
      ->transform(decimal())
      ->needs(checkpoint);
  app.add_flag("--resume", flags.resume, "Go on from the checkpoint, if it exists")
      ->needs(checkpoint);
  app.add_option("--out", flags.out, "A folder for config.json, metrics.jsonl and report.html")
      ->check(kPath);
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { train(flags); });
}

void add_eval(CLI::App& program, EvalFlags& flags) {
  CLI::App& app =
      *program.add_subcommand("eval", "Score a saved model, by default in its own precision");
  app.add_option("--checkpoint", flags.checkpoint, "A file that gnn train saved")
      ->required()
      ->check(kPath);
  app.add_flag("--last", flags.last, "Take the last epoch's weights, not the best epoch's");
  add_compute_flags(app, flags.compute);
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { eval(flags); });
}

void add_info(CLI::App& program, InfoFlags& flags) {
  CLI::App& app = *program.add_subcommand("info", "Print a dataset's sizes");
  app.add_option("dataset", flags.dataset, "The graph")->required()->transform(one_of("data"));
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { info(flags); });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Trains graph neural networks. Each command has its own --help.", "gnn");
  app.set_version_flag("--version", fmt::format("gnn {}", gnn::version()));
  app.require_subcommand(0, 1)->ignore_case();
  app.footer(
      "Example: gnn train --dataset cora --model gcn --precision bf16 --runs 10\n"
      "Datasets are read from $GNN_DATA_DIR/planetoid, or downloaded to the user's cache folder.");
  app.callback([&] {
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, eval, train or info,");
  });
  TrainFlags training;
  EvalFlags scoring;
  InfoFlags inspection;
  add_train(app, training);
  add_eval(app, scoring);
  add_info(app, inspection);
  return run(app, argc, argv);
}
