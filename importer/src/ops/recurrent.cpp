// GRU and LSTM, which Set2Set, JumpingKnowledge and GatedGraphConv use, in both vocabularies.

#include <gnn/ops/activations.h>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/shared_ops.h"

namespace gnn::importer {
namespace {

/// The gates lie along the rows, in PyTorch's order. The biases may be undefined.
struct CellWeights {
  Value of_input, of_state, input_bias, state_bias;
};

/// An LSTM's state is its output and its cell, and a GRU's the output alone.
using Cell = Values (*)(const Value& x, const Values& state, const CellWeights& weights);

Value sigmoid_of(const Value& x) { return GNN_FUSING(x, sigmoid(v)); }
Value tanh_of(const Value& x) { return GNN_FUSING(x, tanh(v)); }

Values equal_parts(const Value& x, int64_t dim, int64_t count) {
  return split(x, dim, std::vector(count, x.size(dim) / count));
}

Values gru_step(const Value& x, const Values& state, const CellWeights& weights) {
  const Values input = equal_parts(linear(x, weights.of_input, weights.input_bias), -1, 3);
  const Values hidden = equal_parts(linear(state[0], weights.of_state, weights.state_bias), -1, 3);
  const Value candidate = tanh_of(input[2] + sigmoid_of(input[0] + hidden[0]) * hidden[2]);
  return {candidate + sigmoid_of(input[1] + hidden[1]) * (state[0] - candidate)};
}

/// ONNX's default, which resets the state before its product.
Values early_gru_step(const Value& x, const Values& state, const CellWeights& weights) {
  const Values input = equal_parts(linear(x, weights.of_input, weights.input_bias), -1, 3);
  const auto hidden = [&](const Value& of) {
    return equal_parts(linear(of, weights.of_state, weights.state_bias), -1, 3);
  };
  const Values gates = hidden(state[0]);
  const Value candidate = tanh_of(input[2] + hidden(sigmoid_of(input[0] + gates[0]) * state[0])[2]);
  return {candidate + sigmoid_of(input[1] + gates[1]) * (state[0] - candidate)};
}

Values lstm_step(const Value& x, const Values& state, const CellWeights& weights) {
  GNN_CHECK(state.size() == 2, "the state", "must be two tensors");
  const Values gates = equal_parts(linear(x, weights.of_input, weights.input_bias) +
                                       linear(state[0], weights.of_state, weights.state_bias),
                                   -1, 4);
  const Value cell = sigmoid_of(gates[1]) * state[1] + sigmoid_of(gates[0]) * tanh_of(gates[2]);
  return {sigmoid_of(gates[3]) * tanh_of(cell), cell};
}

/// The states of all layers and directions: each part is [their count, batch, width].
class States {
 public:
  explicit States(Values initial) : initial_(std::move(initial)), last_(initial_.size()) {}

  /// Runs the next of them over x [steps, batch, features], and returns each step's output.
  Value run(Cell cell, const Value& x, const CellWeights& weights, bool backwards) {
    Values state, outputs = unbind(x, 0);
    for (const Value& part : initial_) state.push_back(select(part, 0, std::ssize(last_[0])));
    for (size_t i = 0; i < outputs.size(); ++i) {
      Value& step = outputs[backwards ? outputs.size() - 1 - i : i];
      state = cell(step, state, weights);
      step = state[0];
    }
    for (size_t i = 0; i < last_.size(); ++i) last_[i].push_back(state[i]);
    return stack(outputs, 0);
  }

  /// `outputs`, and then each part of the last states, stacked along `dim`.
  Values after(const Value& outputs, int64_t dim) const {
    Values results = {outputs};
    for (const Values& part : last_) results.push_back(stack(part, dim));
    return results;
  }

 private:
  Values initial_;
  std::vector<Values> last_;
};

template <Cell kCell>
Values state_of(const Call& c) {
  Values state = c.list("hx");
  GNN_CHECK(state.size() == (kCell == lstm_step ? 2 : 1), "the state", "has {} tensors",
            state.size());
  return state;
}

template <Cell kCell>
Results aten_cell(const Call& c) {
  return kCell(c[0], state_of<kCell>(c),
               {c["w_ih"], c["w_hh"], c.optional("b_ih"), c.optional("b_hh")});
}

template <Cell kCell>
Results aten_layers(const Call& c) {
  const Values all = c.list("params");
  const int64_t each = c.flag("has_biases") ? 4 : 2, directions = c.flag("bidirectional") ? 2 : 1;
  GNN_CHECK(std::ssize(all) / (each * directions) == c.integer("num_layers") &&
                std::ssize(all) % (each * directions) == 0,
            "a projection", "of the state is not supported");
  const auto steps_first = [&](const Value& x) {
    return c.flag("batch_first") ? transpose(x, 0, 1) : x;
  };
  States states(state_of<kCell>(c));
  Value x = steps_first(c[0]);
  for (auto own = all.begin(); own != all.end();) {
    if (own != all.begin() && c.flag("train")) x = dropout(x, c.number("dropout"));
    Values outputs;
    for (int direction = 0; direction < directions; ++direction, own += each) {
      const CellWeights weights{own[0], own[1], each == 4 ? own[2] : Value(),
                                each == 4 ? own[3] : Value()};
      outputs.push_back(states.run(kCell, x, weights, direction == 1));
    }
    x = concatenate(outputs, -1);
  }
  return states.after(steps_first(x), 0);
}

/// `order` has ONNX's place of each of PyTorch's gates.
Results onnx_layer(const Call& c, Cell cell, const std::vector<int>& order) {
  const auto reordered = [&](const Value& rows) {
    const Values gates = equal_parts(rows, 0, std::ssize(order));
    Values ours;
    for (const int place : order) ours.push_back(gates[place]);
    return concatenate(ours, 0);
  };
  const bool is_batch_first = c.flag("layout");
  const auto steps_first = [&](const Value& x) { return is_batch_first ? transpose(x, 0, 1) : x; };
  const Value x = steps_first(c[0]);
  const int64_t directions = c.text("direction") == "bidirectional" ? 2 : 1;
  for (const int64_t length : c.integers(4))
    GNN_CHECK(length == x.size(0), "sequences", "of several lengths are not supported");
  Values initial, outputs;
  for (int input = 5; input < (cell == lstm_step ? 7 : 6); ++input) {
    initial.push_back(c.has(input) ? steps_first(c[input])
                                   : Value::filled({directions, x.size(1), c[2].size(-1)}, 0,
                                                   accumulator_of(x.dtype())));
  }
  States states(initial);
  for (int direction = 0; direction < directions; ++direction) {
    CellWeights weights{reordered(select(c[1], 0, direction)),
                        reordered(select(c[2], 0, direction))};
    if (c.has(3)) {
      const Values biases = equal_parts(select(c[3], 0, direction), 0, 2);
      weights.input_bias = reordered(biases[0]);
      weights.state_bias = reordered(biases[1]);
    }
    outputs.push_back(
        states.run(cell, x, weights, direction == 1 || c.text("direction") == "reverse"));
  }
  const Value all = stack(outputs, 1);
  return states.after(is_batch_first ? permute(all, {2, 0, 1, 3}) : all, is_batch_first ? 1 : 0);
}

}  // namespace

void add_recurrent(OpTable& table) {
  table.start("aten::");
  table.add("gru_cell", aten_cell<gru_step>);
  table.add("lstm_cell", aten_cell<lstm_step>);
  table.add("gru.input", aten_layers<gru_step>, /*is_deterministic=*/false);
  table.add("lstm.input", aten_layers<lstm_step>, /*is_deterministic=*/false);
  table.start("");
  table.add("GRU", [](const Call& c) {
    return onnx_layer(c, c.flag("linear_before_reset") ? gru_step : early_gru_step, {1, 0, 2});
  });
  table.add("LSTM", [](const Call& c) { return onnx_layer(c, lstm_step, {0, 2, 3, 1}); });
}

}  // namespace gnn::importer
