#pragma once

// GRU and LSTM, with the equations, gate order and parameter names of torch.nn. A state that is
// left out is zero.

#include <gnn/nn/module.h>

namespace gnn {

struct LSTMState {
  Tensor h = {}, c = {};
};

/// Of one cell, with 3 gates for a GRU and 4 for an LSTM.
struct CellWeights {
  Parameter weight_ih;         ///< [gates * hidden, in]
  Parameter weight_hh;         ///< [gates * hidden, hidden]
  Parameter bias_ih, bias_hh;  ///< [gates * hidden], or undefined
};

struct CellOptions {
  bool bias = true;
};

struct RecurrentOptions {
  int64_t num_layers = 1;
  bool bias = true;
  /// Sequences are [batch, steps, features] in place of [steps, batch, features]. States are not.
  bool batch_first = false;
  /// Between the layers.
  double dropout = 0;
  bool bidirectional = false;
};

namespace detail {

/// What the four modules share.
class Recurrent : public Module {
 public:
  /// For each layer, that of the forward direction and then any of the reverse.
  const std::vector<CellWeights>& cells() const { return cells_; }

 protected:
  /// With no `sequences`, it is one cell.
  Recurrent(std::string_view op, bool has_memory, int64_t input_size, int64_t hidden_size,
            bool bias, std::optional<RecurrentOptions> sequences);

  LSTMState run_cell(const Tensor& x, const LSTMState& state) const;
  std::pair<Tensor, LSTMState> run_layers(const Tensor& x, const LSTMState& state) const;

 private:
  /// Checked against `shape`, with zeros for what is left out.
  LSTMState initial(const LSTMState& given, const Shape& shape, const Tensor& x) const;
  /// `gates` is the input's part of them.
  LSTMState step(const CellWeights& cell, const Tensor& gates, const LSTMState& state) const;

  std::string_view op_;
  bool has_memory_;
  int64_t input_size_, hidden_size_;
  RecurrentOptions options_;
  std::vector<CellWeights> cells_;
};

}  // namespace detail

/// x: [N, in] or [in];  h and the result: [N, hidden] or [hidden].
class GRUCell : public detail::Recurrent {
 public:
  using Options = CellOptions;
  GRUCell(int64_t input_size, int64_t hidden_size, const Options& options = {})
      : Recurrent("GRUCell", false, input_size, hidden_size, options.bias, {}) {}

  Tensor forward(const Tensor& x, const Tensor& h = {}) const { return run_cell(x, {h}).h; }
  Tensor operator()(const Tensor& x, const Tensor& h = {}) const { return forward(x, h); }
};

/// Its shapes are GRUCell's.
class LSTMCell : public detail::Recurrent {
 public:
  using Options = CellOptions;
  LSTMCell(int64_t input_size, int64_t hidden_size, const Options& options = {})
      : Recurrent("LSTMCell", true, input_size, hidden_size, options.bias, {}) {}

  LSTMState forward(const Tensor& x, const LSTMState& state = {}) const {
    return run_cell(x, state);
  }
  LSTMState operator()(const Tensor& x, const LSTMState& state = {}) const {
    return forward(x, state);
  }
};

/// x: [steps, N, in];  output: [steps, N, directions * hidden];  h_0 and h_n: [layers * directions,
/// N, hidden]. For one sequence, all leave out N.
class GRU : public detail::Recurrent {
 public:
  using Options = RecurrentOptions;
  struct Result {
    Tensor output, h_n;
  };

  GRU(int64_t input_size, int64_t hidden_size, const Options& options = {})
      : Recurrent("GRU", false, input_size, hidden_size, options.bias, options) {}

  Result forward(const Tensor& x, const Tensor& h_0 = {}) const {
    const auto [output, last] = run_layers(x, {h_0});
    return {output, last.h};
  }
  Result operator()(const Tensor& x, const Tensor& h_0 = {}) const { return forward(x, h_0); }
};

/// Its shapes are GRU's.
class LSTM : public detail::Recurrent {
 public:
  using Options = RecurrentOptions;
  struct Result {
    Tensor output;
    LSTMState state;
  };

  LSTM(int64_t input_size, int64_t hidden_size, const Options& options = {})
      : Recurrent("LSTM", true, input_size, hidden_size, options.bias, options) {}

  Result forward(const Tensor& x, const LSTMState& state = {}) const {
    const auto [output, last] = run_layers(x, state);
    return {output, last};
  }
  Result operator()(const Tensor& x, const LSTMState& state = {}) const {
    return forward(x, state);
  }
};

}  // namespace gnn
