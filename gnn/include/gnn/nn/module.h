#pragma once

#include <gnn/nn/parameter.h>

#include <string>
#include <utility>

namespace gnn {

/// A layer or a model: named parameters, buffers and other modules, which it owns.
///
///     struct Net : gnn::Module {
///       gnn::Linear& lin = add<gnn::Linear>("lin", 16, 7);
///     };
class Module {
 public:
  Module() = default;
  virtual ~Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// Its own, then its children's, with PyG's dotted names: "conv1.lin.weight".
  std::vector<std::pair<std::string, Parameter>> named_parameters() const;
  std::vector<Parameter> parameters() const;
  void zero_grad() const;

  void to(Device device);
  /// Casts parameters and floating buffers. Indices and masks stay as they are.
  void to(DType dtype);

  /// A new module is in training mode.
  bool training() const { return training_; }
  void train(bool on = true);
  void eval() { train(false); }

 protected:
  template <class Child, class... Arguments>
  Child& add(std::string name, Arguments&&... arguments) {
    auto child = std::make_unique<Child>(std::forward<Arguments>(arguments)...);
    Child& added = *child;
    add_child(std::move(name), std::move(child));
    return added;
  }

  Parameter add_parameter(std::string name, const Tensor& value);

  /// Holds a Tensor, SparseMatrix or EdgeIndex that is not trained but moves with the module.
  template <class Value>
  Value& add_buffer(std::string name, Value value) {
    const auto held = std::make_shared<Value>(std::move(value));
    const auto cast = [held]([[maybe_unused]] DType dtype) {
      if constexpr (requires { held->dtype(); }) {
        if (is_floating(held->dtype())) *held = held->to(dtype);
      }
    };
    add_buffer({std::move(name), [held](Device device) { *held = held->to(device); }, cast});
    return *held;
  }

 private:
  struct Buffer {
    std::string name;
    std::function<void(Device)> move;
    std::function<void(DType)> cast;
  };

  void add_child(std::string name, std::unique_ptr<Module> child);
  void add_buffer(Buffer buffer);
  void require_free(const std::string& name) const;

  std::vector<std::pair<std::string, Parameter>> parameters_;
  std::vector<Buffer> buffers_;
  std::vector<std::pair<std::string, std::unique_ptr<Module>>> children_;
  bool training_ = true;
};

/// Lets a layer be called as a function: `conv(x, edges)` is `conv.forward(x, edges)`.
template <class Layer>
struct Callable {
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return static_cast<const Layer&>(*this).forward(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace gnn
