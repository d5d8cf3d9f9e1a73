#pragma once

#include <gnn/core/tensor.h>

#include <functional>
#include <string_view>

namespace gnn {

namespace importer {
class Call;
}

/// What a file passes to an op: ONNX's inputs by position and its attributes by name, and PyTorch's
/// arguments in either way. An argument that the file leaves at its default is not there. Each
/// getter throws if the argument is missing or of another kind.
class OpArguments {
 public:
  struct Key {
    Key(int number) : position(number) {}
    Key(const char* text) : name(text) {}

    int position = -1;
    std::string_view name;
  };

  explicit OpArguments(const importer::Call& call) : call_(call) {}

  bool has(Key key) const;
  Tensor tensor(Key key) const;
  std::vector<Tensor> tensors(Key key) const;
  double number(Key key) const;
  int64_t integer(Key key) const;
  std::vector<int64_t> integers(Key key) const;
  std::string text(Key key) const;

 private:
  const importer::Call& call_;
};

using ImportedOp = std::function<std::vector<Tensor>(const OpArguments&)>;

/// Adds an op for the models that are imported from now on, under the name by which import_model
/// says that it lacks it. An overload such as ".default" may be left out. Written with gnn's ops,
/// it has gradients, and runs on every device. It may not replace a built-in op.
///
///     gnn::register_op("mylib::twice", [](const gnn::OpArguments& in) {
///       return std::vector{in.tensor(0) * 2};
///     });
void register_op(const std::string& name, ImportedOp op);

}  // namespace gnn
