#include <gnn/base/choose.h>
#include <gnn/layers/aggr/multi.h>
#include <gnn/layers/checks.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>

namespace gnn {
namespace {

constexpr const char* kMulti = "MultiAggregation";

Aggregation only(const Aggregation::Part& part) {
  if (part.module) return part.module;
  return part.kind == Aggregation::Kind::Softmax ? Aggregation::softmax(part.t) : part.kind;
}

}  // namespace

MultiAggregation::MultiAggregation(const Aggregation& aggrs, const Options& options)
    : aggrs_(aggrs), out_channels_(options.out_channels) {
  static constexpr Named<Mode> kModes[] = {{"cat", Mode::Cat},   {"proj", Mode::Proj},
                                           {"attn", Mode::Attn}, {"sum", Mode::Sum},
                                           {"mean", Mode::Mean}, {"max", Mode::Max},
                                           {"min", Mode::Min},   {"std", Mode::Std},
                                           {"var", Mode::Var},   {"logsumexp", Mode::LogSumExp}};
  mode_ = choose(kMulti, "mode", options.mode, kModes);
  require(aggrs.count() > 1 || mode_ == Mode::Cat, kMulti, "the mode {} needs several aggregations",
          options.mode);
  const bool maps = mode_ == Mode::Proj || mode_ == Mode::Attn;
  require(options.in_channels.has_value() == maps && out_channels_.has_value() == maps, kMulti,
          "the modes proj and attn need in_channels and out_channels, and no other takes them");
  const int64_t in = options.in_channels.value_or(0), out = out_channels_.value_or(0);
  for (int64_t i = 0; i < aggrs.count(); ++i) {
    const Aggregation::Part& part = aggrs.parts()[i];
    if (part.module) adopt("aggrs." + std::to_string(i), part.module);
    if (mode_ != Mode::Attn) continue;
    lins_.push_back(
        &add<Linear>("lin_heads.lins." + std::to_string(i), only(part).out_channels(in), out));
  }
  if (mode_ == Mode::Proj) lins_ = {&add<Linear>("lin", aggrs.out_channels(in), out)};
  if (mode_ == Mode::Attn)
    attention_ = &add<MultiheadAttention>("multihead_attn", out, options.num_heads);
}

int64_t MultiAggregation::out_channels(int64_t in_channels) const {
  if (mode_ == Mode::Cat) return aggrs_.out_channels(in_channels);
  return out_channels_.value_or(only(aggrs_.parts().front()).out_channels(in_channels));
}

Tensor MultiAggregation::aggregate(const Edges& e, const Message& m) const {
  if (mode_ == Mode::Cat) return reduce(e, m, aggrs_);
  if (mode_ == Mode::Proj) return lins_.front()->forward(reduce(e, m, aggrs_));
  std::vector<Tensor> results;
  results.reserve(aggrs_.count());
  for (const Aggregation::Part& part : aggrs_.parts()) results.push_back(reduce(e, m, only(part)));
  if (mode_ == Mode::Attn) return attended(results);
  const Tensor all = stack(results);
  switch (mode_) {
    case Mode::Sum: return sum(all, 0);
    case Mode::Mean: return mean(all, 0);
    case Mode::Max: return amax(all, 0);
    case Mode::Min: return amin(all, 0);
    case Mode::Std: return stddev(all, 0);
    case Mode::Var: return var(all, 0);
    default: return logsumexp(all, 0);
  }
}

Tensor MultiAggregation::attended(const std::vector<Tensor>& results) const {
  std::vector<Tensor> mapped;
  mapped.reserve(results.size());
  for (const Tensor& result : results) mapped.push_back(lins_[mapped.size()]->forward(result));
  const Tensor x = stack(mapped);
  return mean(attention_->forward(x, x, x).output, 0);
}

}  // namespace gnn
