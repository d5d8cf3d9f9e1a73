#include "distributed/internal/replicas.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <unordered_set>

#include "distributed/src/gradient_buckets.h"
#include "gnn/internal/autograd/on_parts.h"
#include "gnn/internal/core/generator.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/nn/parameter_state.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

/// For a scope, each rank draws numbers of its own. The process's generator moves on by one call
/// whatever is drawn, and so stays the same on all ranks.
class OwnRandomNumbers {
 public:
  OwnRandomNumbers() : shared_(reserve_random_calls(1)) {
    const RandomWords words = philox(shared_, rank());
    seed_generator(uint64_t{words.word[0]} << 32 | words.word[1]);
  }
  ~OwnRandomNumbers() { set_generator({shared_.seed, shared_.call + 1}); }
  OwnRandomNumbers(const OwnRandomNumbers&) = delete;
  OwnRandomNumbers& operator=(const OwnRandomNumbers&) = delete;

 private:
  RandomKey shared_;
};

std::vector<Parameter> with_gradients(std::vector<Parameter> parameters) {
  std::erase_if(parameters, [](const Parameter& parameter) {
    return !parameter.requires_grad() || parameter.is_deferred();
  });
  return parameters;
}

int64_t layout_of(const std::vector<Parameter>& parameters) {
  int64_t layout = 0;
  for (const Parameter& parameter : parameters) {
    layout = fingerprint(parameter.shape(), layout);
    layout = fingerprint(
        {parameter.device().is_cuda() ? 1 : 0, parameter.dtype() == DType::Float64 ? 1 : 0},
        layout);
  }
  return layout;
}

}  // namespace

void broadcast_model(const Module& model, const std::vector<Parameter>& trained) {
  std::vector<Parameter> parameters = model.parameters();
  parameters.insert(parameters.end(), trained.begin(), trained.end());
  running_job().handshake(Handshake::Step, layout_of(parameters));
  std::unordered_set<const ParameterState*> copied;
  for (const Parameter& parameter : parameters) {
    const ParameterState& state = ParameterState::of(parameter);
    if (state.sharded_rows || parameter.is_deferred() || !copied.insert(&state).second) continue;
    parameter.assign(broadcast(upcast(state.exact())));
  }
  broadcast_buffers(model);
  set_generator(broadcast_key(reserve_random_calls(0)));
}

void broadcast_buffers(const Module& model) {
  for (const auto& [name, buffer] : model.named_buffers()) {
    // What cannot be written to is no running statistic.
    if (!buffer.defined() || storage_of(buffer).frozen || !buffer.is_contiguous()) continue;
    buffer.detach().copy_(broadcast(buffer));
  }
}

Tensor compute_mean_gradients(const std::vector<Parameter>& trained,
                              const std::function<Tensor()>& loss,
                              const std::function<Tensor(const Tensor&)>& scale_loss) {
  Job& job = running_job();
  GNN_CHECK(!trained.empty(), "step", "the model has no parameters");
  const std::vector<Parameter> parameters = with_gradients(trained);
  GradientBuckets buckets(job, parameters);
  const int64_t rows = batch_share();
  Tensor value;
  // On parts, all ranks draw what one process would, and each uses the numbers of its own rows.
  const bool is_on_parts = is_step_on_parts();
  std::optional<OwnRandomNumbers> own;
  if (!is_on_parts) own.emplace();
  if (is_on_parts || rows > 0) value = loss();
  own.reset();
  GNN_CHECK(with_gradients(trained).size() == parameters.size(), "step",
            "a parameter was created or frozen during the step, and the ranks would disagree in "
            "it; call initialize() with a pass that reaches every layer");

  const std::vector<int64_t> shares = job.handshake(Handshake::Step, layout_of(parameters), rows);
  const int64_t total = std::reduce(shares.begin(), shares.end());
  GNN_CHECK(total > 0, "step", "no rank has a row of this batch");
  Tensor mean = zeros({}, accumulator_of(trained[0].dtype()), trained[0].device());
  job.without_failing([&] {
    if (rows > 0) {
      GNN_CHECK(value.numel() == 1, "step", "the loss, {}, is not one number", describe(value));
      value = upcast(value) * (static_cast<double>(rows) / static_cast<double>(total));
      mean.copy_(value.detach().reshape({}));
      value = scale_loss(value);
    }
  });
  // That backward pass talks to the other ranks, so the buckets wait for its end.
  if (is_on_parts) backward_own_share(std::exchange(value, {}));
  job.without_failing([&] {
    job.start_all_reduce(mean);
    buckets.sum_gradients_of(value);
  });
  return mean;
}

std::map<std::string, double> mean_over_ranks(std::map<std::string, double> metrics) {
  std::vector<double> own;
  int64_t names = 0;
  for (const auto& [name, value] : metrics) {
    own.push_back(value);
    names = fingerprint({name.begin(), name.end()}, names);
  }
  const std::vector<int64_t> all_names = running_job().handshake(Handshake::Step, 0, names);
  GNN_CHECK(std::ranges::count(all_names, names) == world_size(), "fit",
            "validate must give the same metrics on every rank");
  const Tensor all = all_gather(tensor(own, {1, std::ssize(own)}));
  for (int64_t column = 0; auto& [name, value] : metrics) {
    const std::vector<double> each = all.select(1, column++).to_vector<double>();
    if (std::ranges::count(each, each[0]) == std::ssize(each)) continue;
    value = 0;
    for (const double part : each) value += part / world_size();
  }
  return metrics;
}

bool on_any_rank(bool holds) { return all_reduce(tensor({holds ? 1 : 0})).item<int64_t>() > 0; }

void all_reduce_in_update(const Tensor& values) { running_job().all_reduce_in_place(values); }

void fail_together(const std::function<void()>& work) {
  if (world_size() == 1) return work();
  std::exception_ptr failure;
  std::vector<int32_t> cause;
  try {
    work();
  } catch (const std::exception& error) {
    failure = std::current_exception();
    cause.assign(error.what(), error.what() + std::strlen(error.what()));
  }
  const std::vector<int64_t> lengths =
      running_job().handshake(Handshake::Checkpoint, 0, failure ? std::ssize(cause) : -1);
  const auto first = std::ranges::find_if(lengths, [](int64_t length) { return length >= 0; });
  if (first == lengths.end()) return;
  cause.resize(*first);
  cause = broadcast(tensor(cause), static_cast<int>(first - lengths.begin())).to_vector<int32_t>();
  if (failure) std::rethrow_exception(failure);
  throw Error(std::string(cause.begin(), cause.end()));
}

}  // namespace gnn::detail
