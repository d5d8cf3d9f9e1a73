#include <limits>

#include "cli/commands.h"
#include "cli/models.h"
#include "cli/program.h"

int main(int argc, char** argv) {
  using namespace gnn::cli;
  CLI::App app("Trains graph neural networks. Each command has its own --help.", "gnn");
  app.set_version_flag("--version", fmt::format("gnn {}", gnn::version()));
  app.require_subcommand(0, 1)->ignore_case();
  app.footer(
      "Example: gnn train --dataset cora --model gcn --precision bf16 --runs 10\n"
      "Datasets are read from $GNN_DATA_DIR/planetoid, or downloaded to the user's cache folder.");
  app.callback([&] {
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, train or info,");
  });
  const CLI::IsMember datasets({"cora", "citeseer", "pubmed", "generated"}, CLI::ignore_case);
  const CLI::Range at_least_one(1, std::numeric_limits<int>::max(), "at least 1");
  const char* json_help = "Print the result as one JSON object";

  TrainFlags training;
  CLI::App& train_app = *app.add_subcommand("train", "Train a model and report its test accuracy");
  train_app.option_defaults()->always_capture_default();
  train_app.add_option("--dataset", training.dataset, "The graph; 'generated' needs no files")
      ->required()
      ->transform(datasets);
  train_app.add_option("--model", training.model, "The model, with its usual recipe")
      ->transform(CLI::IsMember(model_recipes(), CLI::ignore_case));
  train_app.add_option("--epochs", training.epochs, "Full-batch steps in a run")
      ->check(at_least_one);
  train_app
      .add_option("--hidden", training.hidden,
                  "Hidden channels, for each head in gat and gatv2; by default the model's own")
      ->check(at_least_one);
  train_app.add_option(
      "--lr", training.lr,
      "Adam's learning rate, by default the model's own; the weight decay is 5e-4");
  train_app.add_option("--seed", training.seed, "The first run's seed; each later run adds 1");
  train_app.add_option("--runs", training.runs, "Runs to average")->check(at_least_one);
  for (const char* number : {"--epochs", "--hidden", "--lr", "--seed", "--runs"}) {
    train_app.get_option(number)->transform(decimal());
  }
  add_compute_flags(train_app, training.compute);
  train_app.add_flag("--json", training.json, json_help);
  train_app.callback([&] { train(training); });

  InfoFlags inspection;
  CLI::App& info_app = *app.add_subcommand("info", "Print a dataset's sizes");
  info_app.add_option("dataset", inspection.dataset, "The graph")->required()->transform(datasets);
  info_app.add_flag("--json", inspection.json, json_help);
  info_app.callback([&] { info(inspection); });

  return run(app, argc, argv);
}
