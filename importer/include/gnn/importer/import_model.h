#pragma once

// Models from torch.export and ONNX. Link gnn::importer or gnn::gnn. docs/importing.md has
// examples.

#include <gnn/nn/module.h>
#include <gnn/sparse/edge_index.h>

#include <filesystem>
#include <map>
#include <optional>

namespace gnn {

namespace importer {
class Program;
}

/// An input or an output of an imported model, as its file declares it.
struct ModelPort {
  struct Size {
    /// A size is fixed if these two are equal.
    int64_t min = 0, max = INT64_MAX;
    /// Of a free size, if the file gives one.
    std::string name = {};
  };

  std::string name;
  DType dtype = DType::Float32;
  /// None if the file does not tell.
  std::optional<std::vector<Size>> shape = {};
};

/// As in "float32 [nodes, 16]".
std::string to_string(const ModelPort& port);

/// A model from a file. Its parameters and buffers have the file's names. Once it is on its device,
/// any number of threads may call it.
class ImportedModel : public Module, public Callable<ImportedModel> {
 public:
  /// Use import_model.
  ImportedModel(std::shared_ptr<const importer::Program> program,
                const std::vector<Tensor>& weights);

  const std::vector<ModelPort>& inputs() const;
  const std::vector<ModelPort>& outputs() const;

  /// For a model with one output: `forward(x, edge_index)`. Each input is a Tensor or an EdgeIndex.
  template <class... Inputs>
  Tensor forward(const Inputs&... given) const {
    return only_output(forward_all({as_tensor(given)...}));
  }
  /// Inputs and outputs in the file's order. The inputs are moved to the model's device and cast to
  /// its types, but an index never comes from a floating tensor.
  std::vector<Tensor> forward_all(const std::vector<Tensor>& given) const;
  /// The same by name. Tensors that the model does not take are passed over.
  StateDict forward_named(const StateDict& given) const;

  /// Writes the ops and the present weights to a `.safetensors` file, which import_model opens.
  void save(const std::filesystem::path& path) const;

 private:
  static Tensor as_tensor(const Tensor& input) { return input; }
  static Tensor as_tensor(const EdgeIndex& edges) { return edges.to_tensor(); }
  static Tensor only_output(const std::vector<Tensor>& all);

  std::shared_ptr<const importer::Program> program_;
  /// In the order of the program's weights.
  std::vector<std::function<Tensor()>> weights_;
};

/// Reads a `.pt2` of torch.export.save, an `.onnx`, or what ImportedModel::save wrote. The content
/// tells the format, and nothing in the file is run. The model is on the CPU, in evaluation mode.
/// If it has ops that gnn lacks, the error names them all.
std::shared_ptr<ImportedModel> import_model(const std::filesystem::path& path);

/// Whether it looks like a file for import_model, and not a dataset or plain weights.
bool is_model_file(const std::filesystem::path& path);

struct ModelSummary {
  /// Such as "ONNX, opset 18".
  std::string format;
  std::vector<ModelPort> inputs, outputs;
  std::vector<std::pair<std::string, Shape>> parameters;
  int64_t op_count = 0;
  std::vector<std::string> missing_ops;
  /// Python numbers that the model took, and whose values the export has built in.
  std::map<std::string, double> fixed_inputs;
};

/// Reads a file as import_model does, but lists the missing ops where that would throw.
ModelSummary summarize_model(const std::filesystem::path& path);

}  // namespace gnn
