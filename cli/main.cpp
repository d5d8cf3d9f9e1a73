#include <limits>

#include "cli/commands.h"
#include "cli/explain.h"
#include "cli/program.h"

namespace {

using namespace gnn::cli;
using gnn::Settings;

constexpr const char* kJsonHelp = "Print the result as one JSON object";
constexpr const char* kLastHelp = "Take the last epoch's weights, not the best epoch's";
const CLI::Range kAtLeastOne(1, std::numeric_limits<int>::max(), "at least 1");
const CLI::Validator kPath([](std::string& text) { return text.empty() ? "needs a path" : ""; },
                           "");

CLI::IsMember one_of(const char* section) {
  return CLI::IsMember(gnn::names_in_section(section), CLI::ignore_case);
}

template <class T>
auto store_at(Settings& settings, const char* key) {
  return [&settings, key](const T& value) { settings.values[key] = value; };
}

/// A flag that stands for the setting `key`.
template <class T>
CLI::Option* add_setting(CLI::App& app, Settings& settings, const char* flag, const char* key,
                         const char* help) {
  CLI::Option* option = app.add_option_function<T>(flag, store_at<T>(settings, key), help);
  return std::is_arithmetic_v<T> ? option->transform(decimal()) : option;
}

/// Returns the option of the dataset itself, whose names are `flag`.
CLI::Option* add_data_settings(CLI::App& app, Settings& settings, const char* flag) {
  CLI::Option* dataset = add_setting<std::string>(
      app, settings, flag, "data.name",
      "A file or folder; or cora, citeseer, pubmed, or generated, which needs no files");
  add_setting<std::string>(app, settings, "--nodes", "data.nodes",
                           "A table of the nodes' ids, features and labels")
      ->check(kPath);
  const auto add_text = [&](const char* name, const char* key, const char* help) {
    add_setting<std::string>(app, settings, name, key, help);
  };
  const auto add_list = [&](const char* name, const char* key, const char* help) {
    add_setting<std::vector<std::string>>(app, settings, name, key, help)
        ->delimiter(',')
        ->allow_extra_args(false);
  };
  add_text("--label", "data.label",
           "Its column of labels, by name or by number from 0; in a folder TABLE.COLUMN; for "
           "links, their ratings");
  add_list("--features", "data.features",
           "Its columns of features; by default all but ids and free text");
  add_text("--id", "data.id", "Its column of ids; by default names and values decide");
  add_text("--source", "data.source", "The edge table's column where edges start");
  add_text("--target", "data.target", "Its column where they end");
  add_text("--weight", "data.weight", "Its column of weights");
  add_text("--time", "data.time", "Its column of times");
  add_list("--ignore", "data.ignore", "Columns of either table to leave out");
  add_list("--missing", "data.missing",
           "Words for a gap, each as WORD or COLUMN=WORD; '' if labels have only empty gaps");
  add_text("--encoding", "data.encoding", "Of the text, such as windows-1252; by default UTF-8");
  const auto add_switch = [&](const char* names, const char* key, const char* help) {
    app.add_flag_function(
        names, [store = store_at<bool>(settings, key)](int64_t count) { store(count > 0); }, help);
  };
  add_switch("--header,!--no-header", "data.header",
             "Whether an edge list's first row names its columns; by default its content decides");
  add_switch("--bipartite,!--no-bipartite", "data.bipartite",
             "Whether sources and targets are two kinds of node, each with ids of its own");
  add_switch("--day-first,!--month-first", "data.day_first",
             "How to read 01/02/2024, if no cell tells");
  add_switch("--decimal-comma,!--decimal-point", "data.decimal_comma",
             "How to read 1,234, if no cell tells");
  add_switch("--undirected", "data.undirected", "Join linked nodes in both directions");
  add_setting<std::string>(
      app, settings, "--task", "data.task",
      "classification, regression, multilabel or link; by default the labels decide");
  add_text("--relation", "data.relation",
           "In a folder of tables, the links to predict: a join table, or TABLE.COLUMN");
  add_setting<std::string>(
      app, settings, "--schema", "data.schema",
      "A JSON file that names a folder's keys, where names and values cannot tell")
      ->check(kPath);
  add_setting<int64_t>(app, settings, "--split", "data.split",
                       "Which of the file's splits, or the seed of a drawn one; by default 0");
  return dataset;
}

void add_settings(CLI::App& app, Settings& settings) {
  const auto name = [&](const char* flag, const char* section, const char* key, const char* help) {
    add_setting<std::string>(app, settings, flag, key, help)->transform(one_of(section));
  };
  const auto count = [&](const char* flag, const char* key, const char* help) {
    add_setting<int64_t>(app, settings, flag, key, help)->check(kAtLeastOne);
  };
  const auto number = [&](const char* flag, const char* key, const char* help) {
    add_setting<double>(app, settings, flag, key, help);
  };
  add_data_settings(app, settings, "--dataset");
  add_setting<std::string>(app, settings, "--test", "data.test",
                           "For atoms, an .xyz of test frames; by default a tenth of the dataset")
      ->check(kPath);
  number("--cutoff", "data.cutoff", "For atoms, how far neighbours reach; by default 5 angstroms");
  add_setting<std::string>(app, settings, "--energy-unit", "data.energy_unit",
                           "Of an .xyz: eV by default, meV, kcal/mol, kJ/mol, Hartree or Ry");
  add_setting<std::string>(app, settings, "--length-unit", "data.length_unit",
                           "Of an .xyz: Angstrom by default, nm or Bohr");
  number("--energy-weight", "energy_weight",
         "For atoms, the weight of energies in the loss, where forces have 1; by default 0.1");
  name("--model", "model", "model.name",
       "The model, with its usual recipe; by default edge_sage for tables with features, gin or "
       "gine for many graphs, sage for related tables, lightgcn for links, mf for ratings, complex "
       "for triples, painn for atoms, and else gcn");
  count("--hidden", "model.hidden",
        "Hidden channels, for each head in gat and gatv2; by default the model's own");
  name("--optimizer", "optimizer", "optimizer.name", "By default adam, or adagrad for triples");
  number("--lr", "optimizer.lr", "The learning rate; by default the model's own");
  number("--weight-decay", "optimizer.weight_decay",
         "By default 5e-4, or 0 for many graphs, links and atoms");
  number("--max-grad-norm", "optimizer.max_grad_norm", "Clip the gradients to this norm");
  name("--schedule", "schedule", "schedule.name",
       "Of the learning rate; by default constant, or cosine for atoms");
  add_setting<int64_t>(app, settings, "--warmup", "schedule.warmup",
                       "Epochs in which the rate rises");
  count(
      "--epochs", "epochs",
      "By default 200; 500 for gcn2, 100 for many graphs, 50 for links, triples and atoms, and up "
      "to 30 with mf");
  add_setting<std::vector<int64_t>>(
      app, settings, "--fanout", "fanout",
      "Sample this many neighbours in each hop, such as 10,10; -1 is all")
      ->delimiter(',')
      ->transform(decimal());
  count("--batch-size", "batch_size",
        "Graphs in a step, by default 32; or with --fanout, nodes, by default 1024; or links; or "
        "frames of atoms, by default 10");
  app.add_flag_function(
      "--balance",
      [store = store_at<bool>(settings, "balance")](int64_t times) { store(times > 0); },
      "Weigh the classes so that a rare one counts as much as a common one");
  count("--patience", "patience", "Stop after this many epochs with no better validation score");
  add_setting<int64_t>(app, settings, "--seed", "seed",
                       "The first run's seed, by default 0; each later run adds 1");
  count("--runs", "runs", "Runs to average; by default 1");
}

void add_train(CLI::App& program, Flags& flags) {
  CLI::App& app = *program.add_subcommand("train", "Train a model and report its test score");
  app.add_option("--config", flags.settings.file, "A JSON file of settings, which flags override")
      ->check(kPath);
  add_settings(app, flags.settings);
  add_compute_flags(app, flags.compute);
  CLI::Option* checkpoint = app.add_option("--checkpoint", flags.training.checkpoint,
                                           "An HDF5 file, saved at the end and on Ctrl-C")
                                ->check(kPath);
  app.add_option("--checkpoint-every", flags.training.checkpoint_every,
                 "Also save it every so many epochs")
      ->check(kAtLeastOne)
      ->transform(decimal())
      ->needs(checkpoint);
  app.add_flag("--resume", flags.training.resume, "Go on from the checkpoint, if it exists")
      ->needs(checkpoint);
  app.add_option("--out", flags.training.out,
                 "A folder for config.json, metrics.jsonl and report.html")
      ->check(kPath);
  app.add_flag(
      "--shard-features", flags.training.shard_features,
      "Under mpirun, with --fanout: each rank reads only its part of an HDF5 file's features");
  app.add_flag("--partition", flags.training.partition,
               "Under mpirun: cut the graph, and let each rank train on a part");
  app.add_flag("--profile", flags.training.profile,
               "Print each op's time, bytes and path to stderr");
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { on_all_ranks([&] { train(flags); }); });
}

void add_eval(CLI::App& program, Flags& flags) {
  CLI::App& app =
      *program.add_subcommand("eval", "Score a saved model, by default in its own precision");
  app.add_option("--checkpoint", flags.checkpoint, "A file that gnn train saved")
      ->required()
      ->check(kPath);
  app.add_flag("--last", flags.last, kLastHelp);
  add_data_settings(app, flags.settings, "--dataset");
  add_compute_flags(app, flags.compute);
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { eval(flags); });
}

void add_predict(CLI::App& program, Flags& flags) {
  CLI::App& app = *program.add_subcommand("predict", "Run a saved model, and write its outputs");
  CLI::Option* model =
      app.add_option("--model", flags.model,
                     "A .pt2 or .onnx file; or a JSON file of a ready-made model's arguments")
          ->check(kPath);
  CLI::Option* weights = app.add_option("--weights", flags.weights,
                                        "Its state_dict, from torch.save or as safetensors")
                             ->check(kPath)
                             ->needs(model);
  app.add_option("--weights-prefix", flags.weights_prefix,
                 "Load only the tensors under this prefix, such as encoder")
      ->needs(weights);
  CLI::Option* checkpoint =
      app.add_option("--checkpoint", flags.checkpoint, "An HDF5 checkpoint, in place of those two")
          ->check(kPath)
          ->excludes(model);
  app.add_flag("--last", flags.last, kLastHelp)->needs(checkpoint);
  app.add_option("--top", flags.top,
                 "For a model of links: how many new ones each source gets; by default 10")
      ->check(kAtLeastOne)
      ->transform(decimal())
      ->needs(checkpoint);
  app.add_option("--for", flags.sources, "The ids of the sources to serve; by default all")
      ->delimiter(',')
      ->needs(checkpoint);
  app.add_flag("--partition", flags.training.partition,
               "Under mpirun: cut the graph, and let each rank compute a part")
      ->needs(checkpoint);
  app.add_option("--inputs", flags.inputs,
                 "For a .pt2 or .onnx model, an .npz of its inputs by name")
      ->check(kPath)
      ->needs(model);
  add_data_settings(app, flags.settings, "--dataset");
  app.add_option("--out", flags.out,
                 "A .npy file for the raw outputs, an .npz for several, or a .csv or .jsonl for "
                 "id, class and confidence, or for links; an .xyz for a potential")
      ->required();
  add_compute_flags(app, flags.compute);
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { predict_on_ranks(flags); });
}

void add_explain(CLI::App& program, Flags& flags) {
  CLI::App& app = *program.add_subcommand(
      "explain", "Write a page with the links and columns that decided one node's prediction");
  const auto request = std::make_shared<gnn::NodeExplanationRequest>();
  app.add_option("--checkpoint", flags.checkpoint, "A file that gnn train saved")
      ->required()
      ->check(kPath);
  app.add_option("--node", request->node, "The node's id, as gnn predict writes it")->required();
  app.add_option("--out", flags.out, "An .html file")->required()->check(kPath);
  app.add_option("--method", request->method,
                 "For the links: integrated_gradients, the default, gnn_explainer or attention");
  app.add_option("--output", request->output,
                 "The number from 0 of the class, label or value; by default the predicted one")
      ->transform(decimal());
  app.add_flag("--last", flags.last, kLastHelp);
  add_data_settings(app, flags.settings, "--dataset");
  add_compute_flags(app, flags.compute);
  app.add_flag("--json", flags.json, "Print the result as one JSON object, with every score");
  app.callback([&flags, request] { explain(flags, *request); });
}

void add_info(CLI::App& program, Flags& flags) {
  CLI::App& app =
      *program.add_subcommand("info", "Describe a dataset, a potential, or a .pt2 or .onnx model");
  add_data_settings(app, flags.settings, "dataset,--dataset")->required();
  app.add_flag("--json", flags.json, kJsonHelp);
  add_setting<double>(app, flags.settings, "--cutoff", "data.cutoff",
                      "For an .xyz, count the pairs of atoms below this distance as edges");
  app.callback([&] { info(flags); });
}

void add_convert(CLI::App& program, Flags& flags) {
  CLI::App& app = *program.add_subcommand(
      "convert", "Write a dataset as an HDF5 graph file, or weights as safetensors");
  add_data_settings(app, flags.settings, "input,--dataset")
      ->required()
      ->description("A dataset; or weights, or a checkpoint");
  app.add_option("output,--out", flags.out, "A .h5 file, or a .safetensors file")->required();
  add_setting<std::string>(app, flags.settings, "--precision", "precision",
                           "With fp64, a dataset keeps float64; by default it becomes fp32");
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { convert(flags); });
}

void add_partition(CLI::App& program, Flags& flags) {
  CLI::App& app = *program.add_subcommand("partition", "Cut a graph into parts, for ranks to read");
  add_data_settings(app, flags.settings, "dataset,--dataset")->required();
  app.add_option("--parts", flags.partition.cut.num_parts, "The number of ranks, or a multiple")
      ->required()
      ->check(kAtLeastOne)
      ->transform(decimal());
  app.add_option("--out", flags.out, "A new or empty folder")->required()->check(kPath);
  app.add_option("--seed", flags.partition.cut.seed, "Of the cut; by default 0")
      ->transform(decimal());
  CLI::Option* stream = app.add_flag("--stream", flags.partition.streams,
                                     "Leave the arrays of an .npz or a folder on the disk");
  app.add_option("--buffer-mb", flags.partition.buffer_mb, "The memory for that; by default 1024")
      ->check(kAtLeastOne)
      ->transform(decimal())
      ->needs(stream);
  add_setting<std::string>(app, flags.settings, "--precision", "precision",
                           "With fp64, the parts keep float64; by default they become fp32");
  app.add_flag("--json", flags.json, kJsonHelp);
  app.callback([&] { partition(flags); });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Trains and runs graph neural networks. Each command has its own --help.", "gnn");
  app.set_version_flag("--version", fmt::format("gnn {}", gnn::version()));
  app.require_subcommand(0, 1)->ignore_case();
  app.footer(
      "Example: gnn train --dataset cora --model gcn --precision bf16 --runs 10\n"
      "Named datasets are read from $GNN_DATA_DIR/planetoid, or downloaded to the user's cache "
      "folder.");
  app.callback([&] {
    if (app.get_subcommands().empty())
      throw CLI::RequiredError(
          "A command, convert, eval, explain, partition, predict, train or info,");
  });
  Flags flags;
  for (const auto add :
       {add_train, add_eval, add_predict, add_explain, add_info, add_convert, add_partition})
    add(app, flags);
  return run(app, argc, argv);
}
