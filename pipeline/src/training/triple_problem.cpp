#include "pipeline/src/training/triple_problem.h"

#include <fmt/core.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/rearrange.h>
#include <gnn/train/link_metrics.h>

#include "pipeline/src/links/ids.h"
#include "pipeline/src/models/triple_models.h"

namespace gnn::pipeline {
namespace {

constexpr double kN3Weight = 0.01;
constexpr int64_t kTriplesAtOnce = 512;

/// About a tenth of the training triples, chosen by their names so that no order of lines matters.
void set_validation_aside(KnowledgeGraph& graph, const NoteHandler& on_note) {
  const std::vector<uint64_t> entities = hashes_of(graph.entities, 0);
  const std::vector<int64_t> triples = graph.train.to_vector<int64_t>();
  std::vector<bool> is_aside;
  // All triples between two entities go together, since one may be another's inverse.
  for (size_t i = 0; i < triples.size(); i += 3)
    is_aside.push_back(scrambled(entities[triples[i]] + entities[triples[i + 2]]) % 10 == 0);
  const Tensor mask = tensor(is_aside);
  graph.val = graph.train[mask];
  graph.train = graph.train[~mask];
  on_note(fmt::format("There are no validation triples, so some of training serve as those: {}",
                      graph.val.size(0)));
}

class TripleProblem : public Problem {
 public:
  TripleProblem(ModelSpec spec, KnowledgeGraph graph, const Workplace& workplace)
      : spec_(std::move(spec)),
        device_(workplace.device),
        entities_(graph.num_entities()),
        relations_(graph.num_relations()) {
    if (graph.val.size(0) == 0) set_validation_aside(graph, workplace.on_note);
    const auto with_inverses = [&](const Tensor& triples, const char* part) {
      if (triples.size(0) == 0) throw Error(fmt::format("the {} split has no triple", part));
      return cat({triples, inverses_of(triples, relations_)});
    };
    train_ = with_inverses(graph.train, "training");
    val_ = with_inverses(graph.val, "validation");
    test_ = with_inverses(graph.test, "test");
    known_ = cat({train_, val_, test_});
  }

  const ModelSpec& spec() const override { return spec_; }

  Module& new_model() override {
    model_.reset();  // first, so that there are never two
    model_ = triple_model(spec_.typed_spec(), spec_.architecture);
    return *model_;
  }

  FitPlan steps(const RunConfig& config) const override {
    const int64_t steps = 1 + (train_.size(0) - 1) / config.batch_size().value_or(kTriplesAtOnce);
    return {.batches = [this, steps](const TakeStep& take_step) {
      const Deal deal(arange(train_.size(0)), steps);
      for (int64_t step = 0; step < steps; ++step) {
        if (deal.group(step).numel() == 0) continue;
        const std::vector<Tensor> ids = columns_of(train_[deal.group(step)]);
        take_step([&] {
          Tensor fit = cross_entropy(model_->score_tails(ids[0], ids[1]), ids[2]);
          if (!is_factorization(spec_.architecture)) return fit;
          return fit + kN3Weight * model_->n3(ids[0], ids[1], ids[2]);
        });
      }
    }};
  }

  Metrics validate() const override {
    double total = 0;
    for (const Tensor& part : split(val_, kTriplesAtOnce)) {
      const std::vector<Tensor> ids = columns_of(part);
      total += cross_entropy(model_->score_tails(ids[0], ids[1]), ids[2], {Reduction::Sum}).item();
    }
    return {{"val_loss", total / static_cast<double>(val_.size(0))},
            {"val_mrr", mrr(ranks_of(val_))},
            {"test_mrr", mrr(ranks_of(test_))}};
  }

  Test test() const override {
    const Tensor ranks = ranks_of(test_);
    const SparseMatrix counts =
        SparseMatrix::from_coo(train_.select(1, 1), train_.select(1, 2), ones({train_.size(0)}),
                               2 * relations_, entities_)
            .coalesce();
    const auto popular = [&](const Tensor&, const Tensor& relations) {
      return counts[relations].to_dense();
    };
    const Tensor baseline = filtered_ranks({entities_, popular}, test_, known_);
    return {{{"test_hits_at_1", hits_at_k(ranks, 1)},
             {"test_hits_at_3", hits_at_k(ranks, 3)},
             {"test_hits_at_10", hits_at_k(ranks, 10)},
             {"baseline_mrr", mrr(baseline)},
             {"baseline_hits_at_10", hits_at_k(baseline, 10)}}};
  }

  std::string show(const Metrics& scores) const override {
    return fmt::format(
        "\nAlways answering a relation's most popular entities gives {:.4g}"
        "\nThe right entity is first for {:.1f} %, and in the top 10 for {:.1f} %",
        scores.at("baseline_mrr"), 100 * scores.at("test_hits_at_1"),
        100 * scores.at("test_hits_at_10"));
  }

 private:
  std::vector<Tensor> columns_of(const Tensor& triples) const {
    return unbind(permute(triples, {1, 0}).contiguous().to(device_));
  }

  Tensor ranks_of(const Tensor& triples) const {
    const auto tails = [&](const Tensor& heads, const Tensor& relations) {
      return model_->score_tails(heads.to(device_), relations.to(device_));
    };
    return filtered_ranks({entities_, tails}, triples, known_);
  }

  ModelSpec spec_;
  Device device_;
  int64_t entities_, relations_;
  /// On the CPU, each with its inverses, so that a head is asked for as a tail.
  Tensor train_, val_, test_, known_;
  std::unique_ptr<KGEModel> model_;
};

}  // namespace

std::unique_ptr<Problem> triple_problem(ModelSpec spec, const KnowledgeGraph& graph,
                                        const Workplace& workplace) {
  KnowledgeGraph numbered = numbered_as(spec.typed_spec(), graph);
  return std::make_unique<TripleProblem>(std::move(spec), std::move(numbered), workplace);
}

}  // namespace gnn::pipeline
