// libFuzzer's entry to the parsers. $GNN_FUZZ_TARGET chooses one.
//
// An input is one file, followed by any others, each below a line "==> NAME <==". If the first is
// empty, the parser is given their folder. A parser may give a sound result, or an Error that opens
// with the file's name. All else is a fault.

#include <gnn/core/memory.h>
#include <gnn/datasets/graph_dataset.h>
#include <gnn/datasets/related_tables.h>
#include <gnn/datasets/summary.h>
#include <gnn/datasets/triples.h>
#include <gnn/datasets/xyz.h>
#include <gnn/io/npy.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/feature_encoder.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>

#include "datasets/src/planetoid/planetoid_files.h"
#include "importer/src/program.h"
#include "importer/src/readers/readers.h"
#include "io/internal/file.h"
#include "io/src/state_dict.h"

namespace gnn::detail {
namespace {

namespace fs = std::filesystem;

void require(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %.*s\n", static_cast<int>(promise.size()), promise.data());
  std::abort();
}

/// Where an input's files are written. scripts/fuzz makes it, and takes it away.
const fs::path& folder() {
  static const fs::path kFolder = fs::current_path() / "gnn-fuzz-input";
  return kFolder;
}

template <class Parse>
void parse_or_refuse(const Parse& parse) try {
  parse();
} catch (const Error& error) {
  require(std::string_view(error.what()).starts_with(folder().native()), error.what());
}

bool stays_in_folder(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c <= '~'; };
  return !name.starts_with('/') && name.find("..") == name.npos &&
         std::ranges::all_of(name, is_plain);
}

struct Files {
  fs::path path;  ///< of the first, or of the folder
  std::string_view first;
  std::map<std::string_view, std::string_view> others;
};

Files write_files(std::string_view input, std::string_view first_name) {
  constexpr std::string_view kOpen = "\n==> ", kClose = " <==\n";
  const auto take_until = [&](std::string_view mark) {
    const std::string_view taken = input.substr(0, input.find(mark));
    input.remove_prefix(std::min(input.size(), taken.size() + mark.size()));
    return taken;
  };
  const auto write = [](const fs::path& path, std::string_view bytes) {
    std::error_code name_is_taken;
    fs::create_directories(path.parent_path(), name_is_taken);
    std::ofstream(path, std::ios::binary) << bytes;
  };
  fs::remove_all(folder());
  fs::create_directory(folder());
  Files files{folder(), take_until(kOpen)};
  if (!files.first.empty()) {
    files.path /= std::string(first_name) + (files.first.starts_with("\x1f\x8b") ? ".gz" : "");
    write(files.path, files.first);
  }
  while (!input.empty()) {
    const std::string_view name = take_until(kClose);
    const std::string_view bytes = take_until(kOpen);
    if (!stays_in_folder(name)) continue;
    files.others[name] = bytes;
    write(folder() / name, bytes);
  }
  return files;
}

/// Reads the first and the last byte here, since ASan does not see into the library's kernels.
void touch(const Tensor& tensor) {
  if (!tensor.defined() || tensor.numel() == 0) return;
  int64_t last = 0;
  for (int d = 0; d < tensor.dim(); ++d) last += (tensor.size(d) - 1) * tensor.strides()[d];
  const auto* bytes = static_cast<const volatile char*>(tensor.raw_data());
  [[maybe_unused]] const int sum = bytes[0] + bytes[(last + 1) * size_of(tensor.dtype()) - 1];
}

void touch(const StateDict& state) {
  for (const auto& entry : state) touch(entry.second);
}

/// The letters of a file named "options" choose them.
ReadOptions options_in(const Files& files) {
  const auto found = files.others.find("options");
  const auto has = [&](char letter) {
    return found != files.others.end() && found->second.find(letter) != std::string_view::npos;
  };
  ReadOptions options{.undirected = has('u'), .split = has('1') ? 1 : 0};
  if (has('h') || has('n')) options.header = has('h');
  if (has('c')) options.task = Task::Classification;
  if (has('r')) options.task = Task::Regression;
  if (has('m')) options.task = Task::MultiLabel;
  if (has('b') || has('B')) options.bipartite = has('b');
  if (has('d') || has('D')) options.day_first = has('d');
  if (has('k') || has('K')) options.decimal_comma = has('k');
  if (has('e') || has('j')) options.encoding = has('e') ? "windows-1252" : "shift_jis";
  if (has('g')) options.missing = {"-1", "age=0"};
  if (has('w')) options.weight = "2";
  if (has('i')) options.ignore = {"height"};
  if (!files.others.contains("nodes.csv")) return options;
  options.nodes = folder() / "nodes.csv";
  if (has('l')) options.label = "topic";
  if (has('f')) options.features = {"1", "age"};
  return options;
}

void require_sound(const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  const int64_t rows = dataset.has_many_graphs() ? data.num_graphs() : data.num_nodes();
  require(data.edge_index.num_nodes() == data.num_nodes(), "x has a row for each node");
  require(dataset.node_ids.empty() || std::ssize(dataset.node_ids) == data.num_nodes(),
          "each node has an id");
  for (const Tensor& field : {data.y, data.train_mask, data.val_mask, data.test_mask}) {
    require(!field.defined() || field.size(0) == rows, "labels and masks have all their rows");
    touch(field);
  }
  if (data.y.defined() && !data.y.is_floating() && !dataset.class_names.empty()) {
    require(data.num_classes() <= std::ssize(dataset.class_names), "each class has a name");
  }
  if (!data.x.is_sparse()) touch(data.x);
  summarize(dataset);
}

void fuzz_graph(const Files& files) {
  // HDF5's own parser is not ours.
  if (files.first.starts_with(kHdf5Magic)) return;
  parse_or_refuse([&] { require_sound(read_dataset(files.path, options_in(files))); });
}

/// The encoder gives finite features, and the same from the files as its schema reads them.
void fuzz_cells(const Files& files) {
  if (files.first.starts_with(kHdf5Magic)) return;
  parse_or_refuse([&] {
    ReadOptions options = options_in(files);
    const GraphDataset dataset = read_dataset(files.path, options);
    require_sound(dataset);
    if (dataset.edge_columns.empty()) return;
    const FeatureEncoder encoder = FeatureEncoder::fit(dataset);
    const Tensor x = encoder.encode(dataset).data.x.to_dense();
    require(!x.is_floating() || all(isfinite(x)).item<bool>(), "the features are finite");
    options.schema = encoder.schema;
    const GraphDataset again = read_dataset(files.path, options);
    require(encoder.encode(again).data.x.to_dense().to_vector() == x.to_vector(),
            "the schema reads the training data alike");
  });
}

/// The files "schema", "label" and "relation" give those options. The schema that the reader
/// returns must read the same graph again.
void fuzz_related_tables(const Files& files) {
  const auto text_of = [&](std::string_view name) {
    return files.others.contains(name) ? std::string(files.others.at(name)) : "";
  };
  ReadOptions options = options_in(files);
  options.nodes.clear();
  if (!text_of("label").empty()) options.label = text_of("label");
  parse_or_refuse([&] {
    const RelatedTables tables =
        read_related_tables(folder(), options, {text_of("schema"), text_of("relation")});
    tables.graph().validate();
    for (const NodeTable& table : tables.tables) require_sound(table.rows);
    const RelatedTables again = read_related_tables(folder(), options, {tables.schema});
    require(to_string(again) == to_string(tables), "the schema reads the tables alike");
  });
}

void fuzz_triples(const Files& files) {
  parse_or_refuse([&] {
    const KnowledgeGraph graph = read_triples(folder(), options_in(files).encoding);
    const std::vector<int64_t> values = graph.all().to_vector<int64_t>();
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t names = i % 3 == 1 ? graph.num_relations() : graph.num_entities();
      require(values[i] >= 0 && values[i] < names, "each number has a name");
    }
  });
}

/// What is read can be written, and is then read and written alike.
void fuzz_xyz(const Files& files) {
  std::vector<XyzFrame> frames;
  parse_or_refuse([&] { frames = read_xyz(files.path); });
  if (frames.empty()) return;
  const fs::path first = folder() / "first.out", second = folder() / "second.out";
  write_xyz(first, frames);
  write_xyz(second, read_xyz(first));
  require(read_file(first, UINT32_MAX) == read_file(second, UINT32_MAX), "the frames are kept");
}

void fuzz_pickle(const Files& files) {
  const bool is_zip = files.first.empty() || files.first.starts_with(kZipMagic);
  const auto read_torch = is_zip ? read_torch_zip : read_torch_legacy;
  for (const TorchTensors which : {TorchTensors::Weights, TorchTensors::All}) {
    parse_or_refuse([&] { touch(read_torch(files.path, DType::Float32, which)); });
  }
  if (is_zip) return;
  parse_or_refuse([&] { parse_matrix_file(files.first, files.path); });
  parse_or_refuse([&] { parse_graph_file(files.first, files.path); });
}

void fuzz_npy(const Files& files) {
  if (files.first.starts_with(kNpyMagic)) parse_or_refuse([&] { touch(read_npy(files.path)); });
  fuzz_graph(files);
}

void fuzz_safetensors(const Files& files) {
  parse_or_refuse([&] { touch(read_safetensors(files.path, DType::Float32)); });
}

// A model may ask for any amount of memory when it runs, so these only load it.
void fuzz_model(const Files& files) {
  parse_or_refuse([&] {
    if (!files.first.empty()) return touch(import_model(files.path)->state_dict());
    const importer::OpGraph graph = importer::read_pt2(files.path);
    for (const importer::Weight& weight : graph.weights) touch(weight.tensor);
    const importer::Program program(files.path, graph);
  });
}

struct Target {
  std::string_view name, first_file;
  void (*run)(const Files&);
};

// read_dataset tells the format from the content, so the seeds lead it to each reader.
constexpr Target kTargets[] = {{"pickle", "weights.pt", fuzz_pickle},
                               {"npy", "graph.npy", fuzz_npy},
                               {"safetensors", "weights.safetensors", fuzz_safetensors},
                               {"pt2", "model.pt2", fuzz_model},
                               {"onnx", "model.onnx", fuzz_model},
                               {"saved_model", "model.safetensors", fuzz_model},
                               {"matrix_market", "graph.mtx", fuzz_graph},
                               {"edge_list", "edges.csv", fuzz_graph},
                               {"cells", "edges.csv", fuzz_cells},
                               {"related_tables", "first.csv", fuzz_related_tables},
                               {"triples", "train.txt", fuzz_triples},
                               {"xyz", "frames.xyz", fuzz_xyz},
                               {"graphml", "graph.xml", fuzz_graph},
                               {"tu", "tu.zip", fuzz_graph},
                               {"ogb", "ogb.zip", fuzz_graph}};

const Target& chosen_target() {
  const char* name = std::getenv("GNN_FUZZ_TARGET");
  const auto* found = std::ranges::find(kTargets, name != nullptr ? name : "", &Target::name);
  require(found != std::end(kTargets), "GNN_FUZZ_TARGET names a target");
  return *found;
}

}  // namespace
}  // namespace gnn::detail

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t count) {
  using namespace gnn::detail;
  static const Target& kTarget = chosen_target();
  kTarget.run(write_files({reinterpret_cast<const char*>(bytes), count}, kTarget.first_file));
  gnn::empty_cache();
  return 0;
}
