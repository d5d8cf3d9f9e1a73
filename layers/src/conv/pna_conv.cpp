#include <gnn/base/choose.h>
#include <gnn/layers/checks.h>
#include <gnn/layers/conv/pna_conv.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/rearrange.h>
#include <gnn/sparse/laplacian.h>

#include <cmath>

namespace gnn {
namespace {

int64_t share_of_tower(std::string_view name, int64_t channels, const PNAConvOptions& options) {
  require(channels % require_positive("PNAConv", "towers", options.towers) == 0, "PNAConv",
          "{}, {}, must be a multiple of the {} towers", name, channels, options.towers);
  return channels / options.towers;
}

int64_t tower_input(int64_t in_channels, const PNAConvOptions& options) {
  return options.divide_input ? share_of_tower("in_channels", in_channels, options) : in_channels;
}

Tensor average_over_nodes(const Tensor& histogram, double (*of_degree)(double)) {
  require(histogram.defined() && histogram.dim() == 1, "PNAConv",
          "needs deg, a vector from degree_histogram");
  double nodes = 0;
  double total = 0;
  double degree = 0;
  for (const float count : histogram.to_vector()) {
    require(count >= 0, "PNAConv", "deg counts {} nodes of degree {}", count, degree);
    nodes += count;
    total += count * of_degree(degree++);
  }
  require(total > 0, "PNAConv", "deg must count at least one node that has an edge");
  return full({1}, total / nodes);
}

std::shared_ptr<Sequential> stack_of_linears(int64_t in, int64_t out, int64_t layers,
                                             const Activation& act) {
  std::vector<Sequential::Step> steps = {std::make_shared<Linear>(in, out)};
  for (int64_t layer = 1; layer < layers; ++layer) {
    steps.emplace_back(act);
    steps.emplace_back(std::make_shared<Linear>(out, out));
  }
  return sequential(steps);
}

}  // namespace

Tensor degree_histogram(const std::vector<EdgeIndex>& graphs) {
  std::vector<int64_t> counts(1);
  for (const EdgeIndex& edges : graphs) {
    const Tensor degrees = degree(edges.target(), edges.num_targets(), DType::Int64);
    for (const int64_t incoming : degrees.to_vector<int64_t>()) {
      if (incoming >= std::ssize(counts)) counts.resize(incoming + 1);
      ++counts[incoming];
    }
  }
  return tensor(counts);
}

PNAConv::PNAConv(int64_t in_channels, int64_t out_channels, const Options& options)
    : MessagePassing({options.aggregators, options.flow}),
      edge_encoder(options.edge_dim
                       ? &add<Linear>("edge_encoder",
                                      require_positive("PNAConv", "edge_dim", *options.edge_dim),
                                      tower_input(in_channels, options))
                       : nullptr),
      lin(add<Linear>("lin", out_channels, out_channels)),
      in_channels_(in_channels),
      divides_input_(options.divide_input),
      average_degree_(add_statistic("aggr_module.avg_deg_lin",
                                    average_over_nodes(options.deg, [](double d) { return d; }))),
      average_log_degree_(
          add_statistic("aggr_module.avg_deg_log",
                        average_over_nodes(options.deg, [](double d) { return std::log1p(d); }))) {
  static constexpr Named<Scaler> kScalers[] = {{"identity", Scaler::Identity},
                                               {"amplification", Scaler::Amplification},
                                               {"attenuation", Scaler::Attenuation},
                                               {"linear", Scaler::Linear},
                                               {"inverse_linear", Scaler::InverseLinear}};
  require(!options.scalers.empty(), "PNAConv", "needs at least one scaler");
  for (const std::string& name : options.scalers) {
    scalers_.push_back(choose("PNAConv", "scaler", name, kScalers));
  }

  const int64_t in = tower_input(in_channels, options);
  const int64_t out = share_of_tower("out_channels", out_channels, options);
  for (int64_t tower = 0; tower < options.towers; ++tower) {
    pre_nns.push_back(
        &adopt("pre_nns." + std::to_string(tower),
               stack_of_linears((options.edge_dim ? 3 : 2) * in, in,
                                require_positive("PNAConv", "pre_layers", options.pre_layers),
                                options.act)));
    post_nns.push_back(
        &adopt("post_nns." + std::to_string(tower),
               stack_of_linears(aggr().out_channels(in) * std::ssize(scalers_) + in, out,
                                require_positive("PNAConv", "post_layers", options.post_layers),
                                options.act)));
  }
}

Tensor PNAConv::scale(Scaler scaler, const Tensor& degrees) const {
  switch (scaler) {
    case Scaler::Amplification: return log1p(degrees) / average_log_degree_;
    case Scaler::Attenuation: return average_log_degree_ / log1p(clamp(degrees, 1));
    case Scaler::Linear: return degrees / average_degree_;
    case Scaler::InverseLinear: return average_degree_ / clamp(degrees, 1);
    default: return {};
  }
}

Tensor PNAConv::forward(const Tensor& x, const EdgeIndex& edges, const Tensor& edge_attr) const {
  require_rows("PNAConv", x, edges.num_nodes(), in_channels_);
  Tensor attr =
      require_edge_features("PNAConv", edges, edge_attr,
                            edge_encoder != nullptr ? edge_encoder->input_width() : std::nullopt);
  if (attr.defined()) attr = edge_encoder->forward(attr);

  const Tensor degrees =
      degree(oriented(edges).target(), edges.num_nodes(), accumulator_of(x.dtype())).unsqueeze(1);
  std::vector<Tensor> scales;
  scales.reserve(scalers_.size());
  for (const Scaler scaler : scalers_) scales.push_back(scale(scaler, degrees));

  const std::vector<Tensor> inputs =
      divides_input_ ? chunk(x, std::ssize(pre_nns), 1) : std::vector(pre_nns.size(), x);
  std::vector<Tensor> towers;
  for (size_t tower = 0; tower < inputs.size(); ++tower) {
    const Tensor aggregated = propagate(edges, [&](const Edges& e) {
      std::vector<Message> parts = {e.target(inputs[tower]), e.source(inputs[tower])};
      if (attr.defined()) parts.push_back(e.edge(attr));
      return pre_nns[tower]->forward_edges(concat(parts));
    });
    std::vector<Tensor> parts = {inputs[tower].to(aggregated.dtype())};
    for (const Tensor& factor : scales) {
      parts.push_back(factor.defined() ? (aggregated * factor).to(aggregated.dtype()) : aggregated);
    }
    towers.push_back(post_nns[tower]->forward(cat(parts, 1)));
  }
  return lin(cat(towers, 1));
}

}  // namespace gnn
