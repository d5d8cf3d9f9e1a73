#pragma once

#include <gnn/layers/linear.h>
#include <gnn/sparse/edge_type.h>

namespace gnn {

/// A Linear for each type of row:  y_i = x_i W_type(i) + b_type(i).
///
/// x: [N, in];  type_vec: integers [N] in any order, below num_types;  y: [N, out].
/// With `in_channels` of -1, it takes the width of the first input that it sees.
class HeteroLinear : public Module, public Callable<HeteroLinear> {
 public:
  using Options = LinearOptions;
  HeteroLinear(int64_t in_channels, int64_t out_channels, int64_t num_types,
               const Options& options = {});

  Tensor forward(const Tensor& x, const Tensor& type_vec) const;

  const Parameter weight;  ///< [types, in, out]
  const Parameter bias;    ///< [types, out], or undefined

 private:
  void materialize(int64_t in_channels) const;

  WeightInit initializer_;
};

/// One input width for all node types, or a map with one for each.
class TypeChannels {
 public:
  TypeChannels(int64_t all) : all_(all) {}
  TypeChannels(std::map<std::string, int64_t> each) : each_(std::move(each)) {}
  TypeChannels(std::initializer_list<std::pair<const std::string, int64_t>> each) : each_(each) {}

  /// Throws an Error that opens with `op` if the map lacks the type.
  int64_t of(std::string_view op, const std::string& type) const;

 private:
  std::optional<int64_t> all_;
  std::map<std::string, int64_t> each_;
};

/// A Linear for each node type, named "lins.TYPE". The input may lack some types.
class HeteroDictLinear : public Module, public Callable<HeteroDictLinear> {
 public:
  using Options = LinearOptions;
  HeteroDictLinear(const TypeChannels& in_channels, int64_t out_channels,
                   const std::vector<std::string>& types, const Options& options = {});

  TensorDict forward(const TensorDict& x) const;

 private:
  std::map<std::string, const Linear*> lins_;
};

}  // namespace gnn
