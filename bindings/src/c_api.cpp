#include <gnn/backprop/grad.h>
#include <gnn/c_api.h>
#include <gnn/core/guards.h>
#include <gnn/core/require.h>
#include <gnn/core/runtime.h>
#include <gnn/io/dlpack.h>
#include <gnn/ops/factories.h>

#include <algorithm>
#include <map>
#include <set>

#include "bindings/src/open_model.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct gnn_model {
  std::shared_ptr<const gnn::bindings::OpenModel> open;
};

struct gnn_session {
  std::shared_ptr<const gnn::bindings::OpenModel> model;
  std::map<std::string, gnn::Tensor> inputs = {};
  std::set<std::string> with_gradient = {};
  /// Of the last run: the inputs that require a gradient, and the results.
  gnn::StateDict leaves = {}, outputs = {}, gradients = {};
};
// NOLINTEND(readability-identifier-naming)

namespace {

using namespace gnn;

/// By the numbers of c_api.h.
constexpr DType kTypes[] = {DType::Float32, DType::Float16, DType::BFloat16, DType::Float64,
                            DType::Int64,   DType::Int32,   DType::Bool};

/// A fixed buffer, since there may be no memory left to keep a text in.
thread_local std::array<char, 4096> last_error = {};

template <class Work>
int reporting(const Work& work) noexcept try {
  work();
  return 0;
} catch (const std::exception& error) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return 1;
} catch (...) {
  std::snprintf(last_error.data(), last_error.size(), "an unknown error");
  return 1;
}

template <class T>
T& given(T* pointer, std::string_view what) {
  if (pointer == nullptr) throw Error(std::string(what) + " is NULL");
  return *pointer;
}

Tensor view_of(const gnn_array* pointer) {
  const gnn_array& array = given(pointer, "the array");
  require(array.dtype >= 0 && array.dtype < std::ssize(kTypes), "gnn_array", "{} is no dtype",
          array.dtype);
  require(array.ndim >= 0 && array.ndim <= std::ssize(array.shape), "gnn_array",
          "ndim must be from 0 to 8, got {}", array.ndim);
  return from_blob(array.data, Shape(array.shape, array.shape + array.ndim), kTypes[array.dtype],
                   array.on_gpu != 0 ? Device::cuda(array.gpu) : Device::cpu());
}

void point_at(const Tensor& tensor, gnn_array* pointer) {
  gnn_array& array = given(pointer, "the array");
  array = {.data = const_cast<void*>(tensor.raw_data()),
           .dtype = static_cast<int32_t>(std::ranges::find(kTypes, tensor.dtype()) - kTypes),
           .ndim = tensor.dim(),
           .on_gpu = tensor.device().is_cuda() ? 1 : 0,
           .gpu = std::max(tensor.device().index(), 0)};
  std::ranges::copy(tensor.shape(), array.shape);
}

void copy_to(const Tensor& tensor, const gnn_array* array) {
  Tensor into = view_of(array);
  require(into.shape() == tensor.shape() &&
              (into.dtype() == tensor.dtype() || (into.is_floating() && tensor.is_floating())),
          "gnn_array", "{} cannot hold {}", into, tensor);
  into.copy_(tensor.detach().to(into.device()));
  synchronize(into.device());
}

void export_to(const Tensor& tensor, DLManagedTensor** managed) {
  DLManagedTensor*& place = given(managed, "the tensor's place");
  place = to_dlpack(tensor.detach());
}

const char* name_at(const std::vector<std::string>& names, int number) {
  return number >= 0 && number < std::ssize(names) ? names[number].c_str() : nullptr;
}

std::string known_name(const char* name, const std::vector<std::string>& names,
                       std::string_view what) {
  std::string wanted(&given(name, "the name")), all;
  for (const std::string& known : names) all += (all.empty() ? "" : ", ") + known;
  require(std::ranges::count(names, wanted) > 0, "the model", "has no {} '{}', only {}", what,
          wanted, all);
  return wanted;
}

std::string input_name(gnn_session* session, const char* name) {
  return known_name(name, given(session, "the session").model->inputs, "input");
}

template <class Read>
int set_input(gnn_session* session, const char* name, const Read& read) {
  return reporting([&] {
    const std::string known = input_name(session, name);
    Tensor input = read();
    session->inputs[known] = std::move(input);
  });
}

const Tensor& output_of(gnn_session* session, const char* name) {
  const StateDict& outputs = given(session, "the session").outputs;
  require(!outputs.empty(), "the session", "has no outputs until gnn_run succeeds");
  if (name == nullptr) return outputs[0].second;
  const std::string known = known_name(name, session->model->outputs, "output");
  return std::ranges::find(outputs, known, &StateDict::value_type::first)->second;
}

const Tensor& gradient_of(gnn_session* session, const char* input) {
  const std::string name = input_name(session, input);
  const auto found = std::ranges::find(session->gradients, name, &StateDict::value_type::first);
  require(found != session->gradients.end(), "the session",
          "has no gradient for '{}'; call gnn_require_gradient, gnn_run and gnn_backward", name);
  return found->second;
}

void run(gnn_session& session) {
  session.leaves = session.outputs = session.gradients = {};
  const GradModeGuard recording(!session.with_gradient.empty());
  StateDict inputs, leaves;
  for (const auto& [name, input] : session.inputs) {
    Tensor& own = inputs.emplace_back(name, input).second;
    if (!session.with_gradient.contains(name)) continue;
    require(input.is_floating(), "the input", "'{}' is not floating, and so has no gradient", name);
    own = leaves.emplace_back(name, input.detach().requires_grad_()).second;
  }
  StateDict outputs = session.model->run(inputs);
  for (auto& [name, output] : outputs) output = output.contiguous();
  synchronize(session.model->device);
  session.outputs = std::move(outputs);
  session.leaves = std::move(leaves);
}

void backward(gnn_session* session, const char* name, const gnn_array* weights) {
  const Tensor& output = output_of(session, name);
  session->gradients = {};
  require(!session->leaves.empty(), "the session",
          "kept nothing for gradients; call gnn_require_gradient before gnn_run");
  const Tensor seed = weights != nullptr ? view_of(weights) : ones_like(output);
  require(output.is_floating() && seed.is_floating() && seed.shape() == output.shape(),
          "gnn_backward", "needs a floating output and weights of its shape, got {} and {}", output,
          seed);
  std::vector<Tensor> leaves;
  for (const auto& leaf : session->leaves) leaves.push_back(leaf.second);
  const std::vector<Tensor> all =
      output.requires_grad()
          ? grad(std::vector{output}, leaves,
                 {.seeds = {seed.to(output.device()).to(output.dtype())}, .retain_graph = true})
          : std::vector<Tensor>();
  StateDict gradients;
  for (size_t i = 0; i < leaves.size(); ++i) {
    // A gradient may be the caller's own weights, handed through.
    const Tensor own = all.empty()          ? zeros_like(leaves[i])
                       : weights != nullptr ? all[i].clone()
                                            : all[i];
    gradients.emplace_back(session->leaves[i].first, own.contiguous());
  }
  synchronize(session->model->device);
  session->gradients = std::move(gradients);
}

}  // namespace

const char* gnn_version() { return version().data(); }
const char* gnn_last_error() { return last_error.data(); }

int gnn_set_num_threads(int count) {
  return reporting([&] { set_num_threads(count); });
}

int gnn_model_open(const char* path, const char* device, const char* precision, gnn_model** model) {
  return reporting([&] {
    given(model, "the model's place") = nullptr;
    *model = new gnn_model{std::make_shared<bindings::OpenModel>(bindings::open_model(
        &given(path, "the path"), device != nullptr ? device : "cpu",
        precision != nullptr ? std::optional<std::string>(precision) : std::nullopt))};
  });
}

void gnn_model_close(gnn_model* model) { delete model; }

const char* gnn_model_input_name(const gnn_model* model, int number) {
  return model != nullptr ? name_at(model->open->inputs, number) : nullptr;
}

const char* gnn_model_output_name(const gnn_model* model, int number) {
  return model != nullptr ? name_at(model->open->outputs, number) : nullptr;
}

int gnn_session_create(const gnn_model* model, gnn_session** session) {
  return reporting([&] {
    given(session, "the session's place") = nullptr;
    *session = new gnn_session{given(model, "the model").open};
  });
}

void gnn_session_destroy(gnn_session* session) { delete session; }

int gnn_set_input(gnn_session* session, const char* name, const gnn_array* array) {
  return set_input(session, name, [&] { return view_of(array); });
}

int gnn_set_input_dlpack(gnn_session* session, const char* name, DLManagedTensor* tensor) {
  return set_input(session, name, [&] { return from_dlpack(tensor); });
}

int gnn_set_input_dlpack_versioned(gnn_session* session, const char* name,
                                   DLManagedTensorVersioned* tensor) {
  return set_input(session, name, [&] { return from_dlpack(tensor); });
}

int gnn_require_gradient(gnn_session* session, const char* input, int required) {
  return reporting([&] {
    const std::string name = input_name(session, input);
    require(session->model->has_gradients || required == 0, "a checkpoint", "gives no gradients");
    if (required != 0) session->with_gradient.insert(name);
    if (required == 0) session->with_gradient.erase(name);
  });
}

int gnn_run(gnn_session* session) {
  return reporting([&] { run(given(session, "the session")); });
}

int gnn_get_output(gnn_session* session, const char* name, gnn_array* array) {
  return reporting([&] { point_at(output_of(session, name), array); });
}

int gnn_copy_output(gnn_session* session, const char* name, const gnn_array* array) {
  return reporting([&] { copy_to(output_of(session, name), array); });
}

int gnn_get_output_dlpack(gnn_session* session, const char* name, DLManagedTensor** tensor) {
  return reporting([&] { export_to(output_of(session, name), tensor); });
}

int gnn_backward(gnn_session* session, const char* output, const gnn_array* weights) {
  return reporting([&] { backward(session, output, weights); });
}

int gnn_get_gradient(gnn_session* session, const char* input, gnn_array* array) {
  return reporting([&] { point_at(gradient_of(session, input), array); });
}

int gnn_copy_gradient(gnn_session* session, const char* input, const gnn_array* array) {
  return reporting([&] { copy_to(gradient_of(session, input), array); });
}

int gnn_get_gradient_dlpack(gnn_session* session, const char* input, DLManagedTensor** tensor) {
  return reporting([&] { export_to(gradient_of(session, input), tensor); });
}
