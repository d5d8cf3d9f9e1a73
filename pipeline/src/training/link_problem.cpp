#include "pipeline/src/training/link_problem.h"

#include <fmt/core.h>
#include <gnn/core/guards.h>
#include <gnn/indexing/gather.h>
#include <gnn/models/link_decoder.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/negative_sampling.h>
#include <gnn/sparse/scatter.h>
#include <gnn/train/link_metrics.h>
#include <gnn/train/metrics.h>

#include "pipeline/src/exact_type.h"
#include "pipeline/src/links/other_relations.h"
#include "pipeline/src/models/link_network.h"

namespace gnn::pipeline {
namespace {

constexpr int64_t kTop = 10;
/// Ranking all targets for every source would take time in proportion to their product.
constexpr int64_t kMaxRankedSources = 2000;

Tensor counts_of(const Tensor& nodes, int64_t count) {
  return scatter(ones_like(nodes), nodes, {.dim_size = count});
}

/// What predicting links and predicting their ratings share: the steps, and the messages.
class PairProblem : public Problem {
 public:
  const ModelSpec& spec() const override { return spec_; }

  Module& new_model() override {
    network_.reset();  // first, so that there are never two
    network_ = std::make_unique<LinkNetwork>(typed_, spec_.architecture);
    return *network_;
  }

  // A step's own links carry no message in it, just as the links that are asked for later do not.
  FitPlan steps(const RunConfig& config) const override {
    const int64_t size = config.batch_size().value_or(parts_.train.size());
    const int64_t steps =
        std::max<int64_t>(has_layers() ? 2 : 1, 1 + (parts_.train.size() - 1) / size);
    return {.batches = [this, steps, keys = pair_keys()](const TakeStep& take_step) {
      const Deal deal(keys, steps);
      for (int64_t step = 0; step < steps; ++step) {
        if (deal.group(step).numel() == 0) continue;
        const Examples examples = examples_of(parts_.train[deal.group(step)]).to(device_);
        const EdgeIndex others =
            has_layers() ? edges_of(parts_.train[deal.all_but(step)]).to(device_) : EdgeIndex();
        take_step([&] { return training_loss(examples, others); });
      }
    }};
  }

 protected:
  /// Pairs [2, n], and what the model should say of each.
  struct Examples {
    Tensor pairs, labels;

    Examples to(Device device) const { return {pairs.to(device), labels.to(device)}; }
  };

  PairProblem(ModelSpec spec, const RelatedTables& tables, LinkParts parts, double penalty,
              const Workplace& workplace)
      : spec_(std::move(spec)),
        typed_(spec_.typed_spec()),
        parts_(std::move(parts)),
        device_(workplace.device),
        dtype_(exact_type(workplace.precision)),
        penalty_(penalty),
        inputs_(TypedInputs::of(typed_, tables, device_, workplace.precision, workplace.on_note)),
        sources_(inputs_.tables[typed_.ends().first].count),
        targets_(inputs_.tables[typed_.ends().second].count),
        messages_(edges_of(parts_.train).to(device_)) {
    EdgeIndexDict others = other_relations(
        tables, relation_of(tables, typed_.relations[typed_.place]), parts_, workplace.on_note);
    for (size_t i = 0; i < inputs_.edges.size(); ++i)
      inputs_.edges[i] =
          i == typed_.place ? EdgeIndex() : others.at(typed_.relations[i]).to(device_);
  }

  virtual Examples examples_of(const Links& links) const = 0;
  virtual Tensor loss(const Tensor& scores, const Tensor& labels) const = 0;

  bool is_one_type() const { return typed_.ends().first == typed_.ends().second; }
  EdgeIndex edges_of(const Links& links) const {
    return {stack({links.sources, links.targets}), sources_, targets_};
  }
  /// Only the training links carry messages, for validation and for the test too.
  LinkNetwork::Rows rows() const { return network_->forward(inputs_, messages_); }
  static Tensor scores_of(const LinkNetwork::Rows& rows, const Examples& examples) {
    const AutocastGuard in_full(std::nullopt);
    return pair_dot(rows.sources, rows.targets, examples.pairs);
  }

  const ModelSpec spec_;
  const TypedSpec& typed_;
  const LinkParts parts_;
  const Device device_;
  const DType dtype_;
  /// On the squares of a pair's two rows. Unlike a weight decay, it suits data of any size.
  const double penalty_;
  TypedInputs inputs_;
  const int64_t sources_, targets_;
  const EdgeIndex messages_;
  std::unique_ptr<LinkNetwork> network_;

 private:
  bool has_layers() const { return spec_.architecture.layers > 0; }

  /// The same for a link and its reverse, which would give it away.
  Tensor pair_keys() const {
    const Links& links = parts_.train;
    if (!is_one_type()) return arange(links.size());
    return minimum(links.sources, links.targets) * targets_ + maximum(links.sources, links.targets);
  }

  Tensor training_loss(const Examples& examples, const EdgeIndex& others) const {
    const Tensor sources = examples.pairs[0], targets = examples.pairs[1];
    // Each row has a constant 1, for the other end's bias.
    const auto squares = [](const Tensor& rows) { return sum(square(rows), 1) - 1; };
    if (!has_layers()) {
      const LinkNetwork::Rows own = network_->forward(inputs_, sources, targets);
      return loss(sum(own.sources * own.targets, 1), examples.labels) +
             penalty_ * mean(squares(own.sources) + squares(own.targets));
    }
    const LinkNetwork::Rows all = network_->forward(inputs_, others);
    return loss(scores_of(all, examples), examples.labels) +
           penalty_ * mean(squares(all.sources)[sources] + squares(all.targets)[targets]);
  }
};

class RatingProblem : public PairProblem {
 public:
  RatingProblem(ModelSpec spec, const RelatedTables& tables, LinkParts parts,
                const Workplace& workplace)
      : PairProblem(std::move(spec), tables, std::move(parts), /*penalty=*/0.05, workplace),
        val_(standardized(parts_.val).to(device_)),
        test_(standardized(parts_.test).to(device_)) {}

  Metrics validate() const override {
    const LinkNetwork::Rows all = rows();
    const Tensor val = scores_of(all, val_);
    const auto error = [&](const Tensor& scores, const Links& links) {
      return rmse(network_->ratings(scores.to(Device::cpu()).to(DType::Float64)), links.ratings);
    };
    return {{"val_loss", loss(val, val_.labels).item<double>()},
            {"val_rmse", error(val, parts_.val)},
            {"test_rmse", error(scores_of(all, test_), parts_.test)}};
  }

  Test test() const override {
    const Tensor& ratings = parts_.test.ratings;
    return {{{"baseline_rmse", rmse(full_like(ratings, typed_.ratings.mean), ratings)}}};
  }

  std::string show(const Metrics& scores) const override {
    return fmt::format("\nAlways answering the training mean gives {:.4g}",
                       scores.at("baseline_rmse"));
  }

 private:
  Examples standardized(const Links& links) const {
    return {stack({links.sources, links.targets}),
            ((links.ratings - typed_.ratings.mean) / typed_.ratings.scale).to(dtype_)};
  }
  Examples examples_of(const Links& links) const override { return standardized(links); }
  Tensor loss(const Tensor& scores, const Tensor& labels) const override {
    return mse_loss(scores, labels);
  }

  Examples val_, test_;
};

class LinkProblem : public PairProblem {
 public:
  LinkProblem(ModelSpec spec, const RelatedTables& tables, LinkParts parts,
              const Workplace& workplace)
      : PairProblem(std::move(spec), tables, std::move(parts), /*penalty=*/0.002, workplace),
        trained_(as_known(edges_of(parts_.train))),
        linked_shares_(counts_of(trained_.source(), sources_).to(DType::Float32) / targets_) {
    const EdgeIndex known =
        as_known(relation_of(tables, typed_.relations[typed_.place]).edge_index);
    const uint64_t seed = typed_.split_seed;
    val_ = scored_examples(parts_.val, known, 2 * seed, "validation").to(device_);
    test_ = scored_examples(parts_.test, known, 2 * seed + 1, "test").to(device_);
  }

  Metrics validate() const override {
    const LinkNetwork::Rows all = rows();
    const Tensor val = scores_of(all, val_);
    return {{"val_loss", loss(val, val_.labels).item<double>()},
            {"val_auc", roc_auc(val, val_.labels)},
            {"test_auc", roc_auc(scores_of(all, test_), test_.labels)}};
  }

  Test test() const override {
    const Tensor ends = typed_.is_directed ? parts_.train.targets : trained_.target();
    const Tensor counts = counts_of(ends, targets_);
    const LinkNetwork::Rows popular = {ones({sources_, 1}, dtype_, device_),
                                       counts.to(dtype_).unsqueeze(1).to(device_)};
    const LinkNetwork::Rows all = rows();
    const auto [model, baseline] = std::pair(at_top(all), at_top(popular));
    return {{{"test_average_precision", average_precision(scores_of(all, test_), test_.labels)},
             {"test_recall_at_10", model.recall},
             {"test_ndcg_at_10", model.ndcg},
             {"baseline_auc", roc_auc(scores_of(popular, test_), test_.labels)},
             {"baseline_recall_at_10", baseline.recall},
             {"baseline_ndcg_at_10", baseline.ndcg}}};
  }

  std::string show(const Metrics& scores) const override {
    return fmt::format(
        "\nAlways recommending the most popular gives {:.4g}"
        "\nThe top 10 hold {:.1f} % of a source's test links, and the 10 most popular {:.1f} %",
        scores.at("baseline_auc"), 100 * scores.at("test_recall_at_10"),
        100 * scores.at("baseline_recall_at_10"));
  }

 private:
  /// Among nodes of one type, a link rules out its reverse too.
  EdgeIndex as_known(const EdgeIndex& links) const {
    return is_one_type() ? both_ways(links) : links;
  }

  /// For each of `sources`, a target that it lacks, if there is any.
  Tensor negatives_of(const Tensor& sources, const EdgeIndex& known,
                      std::optional<uint64_t> seed) const {
    if (sources.numel() == 0) return zeros({2, 0}, DType::Int64);
    return negative_sampling(
        known,
        {.sources = sources, .skip_full_sources = true, .bipartite = !is_one_type(), .seed = seed});
  }

  Examples labelled(const Links& links, const Tensor& negatives) const {
    return {cat({stack({links.sources, links.targets}), negatives}, 1),
            cat({ones({links.size()}, dtype_), zeros({negatives.size(1)}, dtype_)})};
  }

  // If training's negatives avoided the held-out links too, that would give those away. So some are
  // false negatives, and most of all for a source that lacks few targets. It gets fewer.
  Examples examples_of(const Links& links) const override {
    const Tensor is_drawn = rand({links.size()}) >= linked_shares_[links.sources];
    return labelled(links, negatives_of(links.sources[is_drawn], trained_, std::nullopt));
  }

  Examples scored_examples(const Links& links, const EdgeIndex& known, uint64_t seed,
                           const char* part) const {
    const Tensor negatives = negatives_of(links.sources, known, seed);
    if (negatives.size(1) == 0) {
      throw Error(fmt::format(
          "each source of the {} links is linked to every target, so no link is left to predict",
          part));
    }
    return labelled(links[index_to_mask(negatives[0], sources_)[links.sources]], negatives);
  }

  Tensor loss(const Tensor& scores, const Tensor& labels) const override {
    return binary_cross_entropy_with_logits(scores, labels);
  }

  /// Of the test links among all targets but those of training and validation.
  MetricsAtK at_top(const LinkNetwork::Rows& of_nodes) const {
    const AutocastGuard in_full(std::nullopt);
    const EdgeIndex listed = edges_of(parts_.test);
    const EdgeIndex truth = typed_.is_directed ? listed : both_ways(listed);
    const Tensor sources = mask_to_index(index_to_mask(truth.source(), sources_));
    const int64_t stride = 1 + (sources.numel() - 1) / kMaxRankedSources;
    const EdgeIndex earlier(
        cat({trained_.to_tensor(), as_known(edges_of(parts_.val)).to_tensor()}, 1), sources_,
        targets_);
    return metrics_at_k(top_k_links(dot_product_scorer(of_nodes.sources, of_nodes.targets), kTop,
                                    {.exclude = earlier,
                                     .exclude_self = is_one_type(),
                                     .sources = sources[arange(0, sources.numel(), stride)]}),
                        truth);
  }

  /// On the CPU.
  EdgeIndex trained_;
  /// For each source, the share of the targets that it is linked to in training.
  Tensor linked_shares_;
  Examples val_, test_;
};

}  // namespace

std::unique_ptr<Problem> link_problem(ModelSpec spec, const RelatedTables& tables, LinkParts parts,
                                      const Workplace& workplace) {
  if (spec.typed_spec().target == TypedSpec::Target::Ratings)
    return std::make_unique<RatingProblem>(std::move(spec), tables, std::move(parts), workplace);
  return std::make_unique<LinkProblem>(std::move(spec), tables, std::move(parts), workplace);
}

}  // namespace gnn::pipeline
