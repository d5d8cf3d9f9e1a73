#include <gnn/layers/recurrent.h>
#include <gnn/nn/init.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>

#include <cmath>

#include "layers/src/layer_checks.h"

namespace gnn::detail {

Recurrent::Recurrent(std::string_view op, bool has_memory, int64_t input_size, int64_t hidden_size,
                     bool bias, std::optional<RecurrentOptions> sequences)
    : op_(op),
      has_memory_(has_memory),
      input_size_(require_positive(op, "input_size", input_size)),
      hidden_size_(require_positive(op, "hidden_size", hidden_size)),
      options_(sequences.value_or(RecurrentOptions())) {
  require_fraction(op, "dropout", options_.dropout);
  const int64_t gates = (has_memory ? 4 : 3) * hidden_size,
                directions = options_.bidirectional ? 2 : 1;
  for (int64_t layer = 0; layer < require_positive(op, "num_layers", options_.num_layers);
       ++layer) {
    for (int64_t direction = 0; direction < directions; ++direction) {
      const std::string suffix =
          sequences ? fmt::format("_l{}{}", layer, direction > 0 ? "_reverse" : "") : "";
      const auto add_uniform = [&](const char* name, const Shape& shape) {
        return add_parameter(name + suffix, uniform_init(shape, 1 / std::sqrt(hidden_size)));
      };
      cells_.push_back(
          {add_uniform("weight_ih", {gates, layer == 0 ? input_size : directions * hidden_size}),
           add_uniform("weight_hh", {gates, hidden_size}),
           bias ? add_uniform("bias_ih", {gates}) : Parameter(),
           bias ? add_uniform("bias_hh", {gates}) : Parameter()});
    }
  }
}

LSTMState Recurrent::initial(const LSTMState& given, const Shape& shape, const Tensor& x) const {
  const auto checked = [&](const Tensor& part) {
    if (!part.defined()) return zeros(shape, x.dtype(), x.device());
    require(part.is_floating() && part.shape() == shape && part.device() == x.device(), op_,
            "for the input {}, a state must be floating {} on its device, got {}", x, shape, part);
    return part;
  };
  return {checked(given.h), has_memory_ ? checked(given.c) : Tensor()};
}

LSTMState Recurrent::step(const CellWeights& cell, const Tensor& gates,
                          const LSTMState& state) const {
  const Tensor recurrent = linear(state.h, cell.weight_hh, cell.bias_hh);
  const DType dtype = state.h.dtype();
  if (has_memory_) {
    const std::vector<Tensor> gate = split(upcast(gates) + recurrent, hidden_size_, -1);
    const Tensor c = sigmoid(gate[1]) * state.c + sigmoid(gate[0]) * tanh(gate[2]);
    return {(sigmoid(gate[3]) * tanh(c)).to(dtype), c.to(state.c.dtype())};
  }
  const std::vector<Tensor> of_x = split(upcast(gates), hidden_size_, -1),
                            of_h = split(recurrent, hidden_size_, -1);
  const Tensor fresh = tanh(of_x[2] + sigmoid(of_x[0] + of_h[0]) * of_h[2]);
  return {(fresh + sigmoid(of_x[1] + of_h[1]) * (state.h - fresh)).to(dtype)};
}

LSTMState Recurrent::run_cell(const Tensor& x, const LSTMState& state) const {
  require(
      x.defined() && x.is_floating() && (x.dim() == 1 || x.dim() == 2) && x.size(-1) == input_size_,
      op_, "needs a floating input [N, {}], got {}", input_size_, x);
  Shape shape = x.shape();
  shape.back() = hidden_size_;
  const CellWeights& cell = cells_[0];
  return step(cell, linear(x, cell.weight_ih, cell.bias_ih), initial(state, shape, x));
}

std::pair<Tensor, LSTMState> Recurrent::run_layers(const Tensor& x, const LSTMState& state) const {
  const bool swaps = options_.batch_first && x.defined() && x.dim() == 3;
  require(x.defined() && x.is_floating() && (x.dim() == 2 || x.dim() == 3) &&
              x.size(-1) == input_size_ && x.size(swaps ? 1 : 0) > 0,
          op_, "needs a floating input [{}, {}] of at least one step, got {}",
          options_.batch_first ? "N, steps" : "steps, N", input_size_, x);
  Tensor sequence = swaps ? x.transpose(0, 1) : x;
  Shape shape = sequence.shape();
  shape.front() = std::ssize(cells_);
  shape.back() = hidden_size_;
  const LSTMState first = initial(state, shape, x);
  std::vector<Tensor> hs = unbind(first.h),
                      cs = has_memory_ ? unbind(first.c) : std::vector<Tensor>(hs.size());

  const size_t directions = options_.bidirectional ? 2 : 1;
  for (size_t layer = 0; layer < cells_.size(); layer += directions) {
    if (layer > 0) sequence = dropout(sequence, options_.dropout, training());
    std::vector<Tensor> outputs;
    for (size_t i = layer; i < layer + directions; ++i) {
      std::vector<Tensor> steps = unbind(linear(sequence, cells_[i].weight_ih, cells_[i].bias_ih));
      for (size_t done = 0; done < steps.size(); ++done) {
        Tensor& current = steps[i == layer ? done : steps.size() - 1 - done];
        const LSTMState next = step(cells_[i], current, {hs[i], cs[i]});
        current = hs[i] = next.h;
        cs[i] = next.c;
      }
      outputs.push_back(stack(steps));
    }
    sequence = directions == 1 ? outputs[0] : cat(outputs, -1);
  }
  return {swaps ? sequence.transpose(0, 1) : sequence,
          {stack(hs), has_memory_ ? stack(cs) : Tensor()}};
}

}  // namespace gnn::detail
