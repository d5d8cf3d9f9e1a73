#pragma once

#include <gnn/nn/buffer_parts.h>
#include <gnn/nn/parameter.h>

#include <string>
#include <unordered_set>
#include <utility>

namespace gnn {

namespace detail {
struct ModuleLoader;
}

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

  /// Its own, then with `recurse` its children's, with PyG's dotted names: "conv1.lin.weight".
  std::vector<std::pair<std::string, Parameter>> named_parameters(bool recurse = true) const;
  /// Each once, though a module that was added twice gives its parameters two names.
  std::vector<Parameter> parameters(bool recurse = true) const;
  void zero_grad() const;
  /// The buffers that are tensors, named in the same way.
  std::vector<std::pair<std::string, Tensor>> named_buffers(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  /// The second names of shared parameters, each with its first. A state_dict has both, as
  /// PyTorch's does, and loading needs only the first.
  std::vector<std::pair<std::string, std::string>> named_aliases() const;
  /// `false` freezes all its parameters.
  void requires_grad_(bool required = true) const;

  /// The modules directly below it, in the order in which they were added. One that was added twice
  /// comes once, under its first name.
  std::vector<std::pair<std::string, Module*>> named_children() const;
  std::vector<Module*> children() const;
  /// Itself, named "", and all modules below it, each once and before its children.
  std::vector<std::pair<std::string, Module*>> named_modules();
  std::vector<std::pair<std::string, const Module*>> named_modules() const;
  std::vector<Module*> modules();
  std::vector<const Module*> modules() const;
  /// Calls `function` once on each of modules(), on children before their parent.
  ///
  ///     model.apply([](gnn::Module& m) { if (dynamic_cast<gnn::BatchNorm*>(&m)) m.eval(); });
  Module& apply(const std::function<void(Module&)>& function);

  /// The part with this dotted name. Each throws if there is none.
  Module& get_submodule(const std::string& name);
  const Module& get_submodule(const std::string& name) const;
  Parameter get_parameter(const std::string& name) const;
  Tensor get_buffer(const std::string& name) const;

  /// Its parameters and tensor buffers themselves, not copies. A half parameter that is being
  /// trained gives its fp32 master weights, a row-sparse one its whole table or this rank's shard,
  /// and a deferred one an empty vector. An EdgeIndex `e` gives "e" and "e.size", and a
  /// SparseMatrix `a` gives "a.indices", "a.size" and "a.values".
  StateDict state_dict() const;
  /// Copies from any device and floating type. If names or shapes differ, it throws an error that
  /// lists them, and changes nothing. Tensor buffers change in place, for all who share their
  /// elements. A graph or a sparse matrix is replaced by one of any size, if `state` has one.
  void load_state_dict(const StateDict& state);

  void to(Device device);
  /// Casts parameters and floating buffers. Statistics never become half. Indices, masks and sparse
  /// matrices stay as they are: a sparse product takes values of any type.
  void to(DType dtype);

  /// A new module is in training mode.
  bool training() const { return training_; }
  void train(bool on = true);
  void eval() { train(false); }

 protected:
  /// Builds a child from the arguments.
  template <class Child, class... Arguments>
  Child& add(std::string name, Arguments&&... arguments) {
    return adopt(std::move(name), std::make_shared<Child>(std::forward<Arguments>(arguments)...));
  }

  // These let the last argument stand in braces: add<GATConv>("conv", 16, 8, {.heads = 8}).
  template <class Child>
  Child& add(std::string name, typename Child::Options&& options) {
    return adopt(std::move(name), std::make_shared<Child>(options));
  }
  template <class Child, class A>
  Child& add(std::string name, const A& a, typename Child::Options&& options) {
    return adopt(std::move(name), std::make_shared<Child>(a, options));
  }
  template <class Child, class A, class B>
  Child& add(std::string name, const A& a, const B& b, typename Child::Options&& options) {
    return adopt(std::move(name), std::make_shared<Child>(a, b, options));
  }
  template <class Child, class A, class B, class C>
  Child& add(std::string name, const A& a, const B& b, const C& c,
             typename Child::Options&& options) {
    return adopt(std::move(name), std::make_shared<Child>(a, b, c, options));
  }

  /// Takes a child that is already built.
  template <class Child>
  Child& adopt(std::string name, const std::shared_ptr<Child>& child) {
    add_child(std::move(name), child);
    return *child;
  }

  /// Gives the parameters of the child named `child` a second name.
  void add_alias(const std::string& name, const std::string& child);

  Parameter add_parameter(std::string name, Tensor value, const ParameterOptions& options = {});
  /// A parameter that `forward` creates with `assign`, when it first sees its input.
  Parameter add_deferred_parameter(std::string name, Shape shape,
                                   const ParameterOptions& options = {});
  /// Takes a parameter that is already built.
  Parameter adopt_parameter(std::string name, const Parameter& parameter);

  /// Holds a Tensor, SparseMatrix or EdgeIndex that is not trained, but is moved, saved and loaded
  /// with the module.
  template <class Value>
  Value& add_buffer(std::string name, Value value) {
    const auto held = std::make_shared<Value>(std::move(value));
    const auto move = [held](Device device) {
      if (held->defined()) *held = held->to(device);
    };
    Buffer buffer{std::move(name), move, [](DType) {}};
    if constexpr (std::is_same_v<Value, Tensor>) {
      buffer.tensor = held;
      buffer.cast = [held](DType dtype) {
        if (held->defined() && held->is_floating()) *held = held->to(dtype);
      };
    } else {
      using Parts = detail::BufferParts<Value>;
      buffer.split = [held] { return held->defined() ? Parts::split(*held) : StateDict(); };
      buffer.join = [held](const detail::FindPart& find, Device device) -> std::function<void()> {
        const Value loaded = Parts::join(find, *held, held->defined() ? held->device() : device);
        return [held, loaded] { Parts::assign(*held, loaded); };
      };
    }
    add_buffer(std::move(buffer));
    return *held;
  }

  /// A buffer that keeps its type in a half-precision model, as a running mean must.
  Tensor& add_statistic(std::string name, const Tensor& value);

 private:
  friend struct detail::ModuleLoader;

  struct Buffer {
    std::string name;
    std::function<void(Device)> move;
    std::function<void(DType)> cast;
    std::shared_ptr<Tensor> tensor = {};
    /// For a buffer that is no tensor. `join` checks its parts, and returns the means to load them.
    std::function<StateDict()> split = {};
    std::function<std::function<void()>(const detail::FindPart&, Device)> join = {};
  };

  void add_child(std::string name, std::shared_ptr<Module> child);
  void add_buffer(Buffer buffer);
  void take_name(const std::string& name);
  /// Calls `body` on this module and with `recurse` all below it, each with the start of its parts'
  /// names.
  void visit(const std::string& prefix,
             const std::function<void(const std::string&, const Module&)>& body,
             bool recurse = true) const;
  /// All modules below it, parents first. A shared one comes under each of its names.
  std::vector<std::pair<std::string, Module*>> descendants() const;

  std::unordered_set<std::string> names_;
  std::vector<std::pair<std::string, Parameter>> parameters_;
  std::vector<Buffer> buffers_;
  std::vector<std::pair<std::string, std::shared_ptr<Module>>> children_;
  std::vector<std::pair<std::string, std::string>> aliases_;
  /// Where it was last moved to.
  Device device_;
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
