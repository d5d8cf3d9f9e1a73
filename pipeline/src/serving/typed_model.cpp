#include "pipeline/src/serving/typed_model.h"

#include <gnn/core/guards.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "pipeline/src/exact_type.h"
#include "pipeline/src/links/ids.h"
#include "pipeline/src/models/link_network.h"
#include "pipeline/src/models/network.h"
#include "pipeline/src/models/triple_models.h"

namespace gnn::pipeline {
namespace {

class TypedModel : public ServedModel {
 public:
  TypedModel(const TypedModel&) = delete;
  TypedModel& operator=(const TypedModel&) = delete;

  GraphDataset read(const Settings&, const std::string&) const override { refuse_graphs(); }
  void require_data_to_suffice() const override { refuse_graphs(); }
  Predictions run(const GraphDataset&) const override { refuse_graphs(); }
  bool predicts_links() const override { return typed_.predicts_links(); }

 protected:
  TypedModel(SavedRun saved, const PredictorOptions& options)
      : ServedModel(saved.compute(options.compute), options.on_note),
        saved_(std::move(saved)),
        typed_(saved_.spec.typed_spec()) {
    saved_.path = std::filesystem::absolute(saved_.path);
  }

  void load_into(Module& model, const PredictorOptions& options) const {
    model.to(exact_type(precision));
    load_weights(saved_.path, model, options.weights);
    place(model);
  }

  template <class Dataset>
  Dataset read_as(const Settings& settings, const std::string& output) const {
    DataSource source = saved_.data_source(settings, SavedRun::Use::Predicting);
    if (!output.empty()) {
      refuse_to_replace(saved_.path, output);
      RunConfig({saved_.settings}).data_source().protect_from(output);
      source.protect_from(output);
    }
    source.options.draw_split = false;
    source.options.dtype = exact_type(precision);
    auto data = std::get<Dataset>(source.load_any(on_note));
    if constexpr (std::same_as<Dataset, RelatedTables>) {
      if (predicts_links()) predicted_relation(typed_, data, source.relation);  // for its check
    }
    return data;
  }

  SavedRun saved_;
  const TypedSpec& typed_;

 private:
  [[noreturn]] void refuse_graphs() const {
    throw UsageError(predicts_links()
                         ? "this model predicts links, and gives no row for a node; call recommend"
                         : "this model takes a folder of related tables, and no single graph");
  }
};

class ColumnModel : public TypedModel {
 public:
  ColumnModel(SavedRun saved, const PredictorOptions& options)
      : TypedModel(std::move(saved), options), network_(saved_.spec) {
    load_into(network_.module(), options);
  }

  const Module& module() const override { return network_.module(); }

  Predictions run_on_files(const Settings& settings, const std::string& output) const override {
    const auto data = read_as<RelatedTables>(settings, output);
    const SideInputs side{.tables = TypedInputs::of(typed_, data, device, precision, on_note)};
    const GraphDataset& rows = data.table(typed_.tables[typed_.place].name).rows;
    const PrecisionGuard compute(precision.compute);
    return {network_.forward(rows.data, side), saved_.spec.task, rows.node_ids, rows.first_id,
            saved_.spec.class_names()};
  }

 private:
  Network network_;
};

class LinkModel : public TypedModel {
 public:
  LinkModel(SavedRun saved, const PredictorOptions& options)
      : TypedModel(std::move(saved), options), network_(typed_, saved_.spec.architecture) {
    load_into(network_, options);
  }

  const Module& module() const override { return network_; }

  Recommendations recommend(const RecommendationRequest& request,
                            const std::string& output) const override {
    const auto data = read_as<RelatedTables>(request.data, output);
    const EdgeType& type = typed_.relations[typed_.place];
    const EdgeIndex& known = relation_of(data, type).edge_index;
    const bool is_one_type = type.source == type.target;
    Recommendations result{
        {}, ids_of(data.table(type.source).rows), ids_of(data.table(type.target).rows)};
    TopKOptions options{is_one_type ? both_ways(known) : known, is_one_type};
    if (!request.sources.empty()) {
      options.sources =
          required_places(result.source_ids, request.sources, "the data has no source");
    }
    const LinkNetwork::Rows rows = rows_for(data, known);
    result.top =
        top_k_links(dot_product_scorer(rows.sources, rows.targets),
                    std::min(request.top, std::max<int64_t>(1, known.num_targets())), options);
    if (typed_.target == TypedSpec::Target::Ratings) {
      const Tensor ratings = network_.ratings(result.top.scores).to(exact_type(precision));
      result.top.scores =
          where(result.top.targets < 0, result.top.scores, ratings.to(DType::Float64));
    }
    return result;
  }

 private:
  /// Nothing is held out any more, so all links carry messages.
  LinkNetwork::Rows rows_for(const RelatedTables& data, const EdgeIndex& known) const {
    const TypedInputs inputs = TypedInputs::of(typed_, data, device, precision, on_note);
    const bool is_one_type = typed_.ends().first == typed_.ends().second;
    const EdgeIndex links = distinct_links(known, is_one_type, typed_.is_directed).to(device);
    const PrecisionGuard compute(precision.compute);
    return network_.forward(inputs, links);
  }

  LinkNetwork network_;
};

class TripleModel : public TypedModel {
 public:
  TripleModel(SavedRun saved, const PredictorOptions& options)
      : TypedModel(std::move(saved), options),
        model_(triple_model(typed_, saved_.spec.architecture)) {
    load_into(*model_, options);
  }

  const Module& module() const override { return *model_; }

  Recommendations recommend(const RecommendationRequest& request,
                            const std::string& output) const override {
    const KnowledgeGraph graph = numbered_as(typed_, read_as<KnowledgeGraph>(request.data, output));
    const TailQueries queries = tail_queries(
        graph, request.sources.empty()
                   ? Tensor()
                   : required_places(graph.entities, request.sources, "the data has no entity"));
    const auto block = [&](const Tensor& rows, int64_t first, int64_t count) {
      const PrecisionGuard compute(precision.compute);
      return model_->score_tails(queries.heads[rows].to(device), queries.relations[rows].to(device),
                                 arange(first, first + count, 1, device));
    };
    Recommendations result{top_k_links({queries.heads.numel(), graph.num_entities(), block},
                                       std::min(request.top, graph.num_entities()),
                                       {.exclude = queries.ruled_out})};
    result.target_ids = graph.entities;
    for (const int64_t head : queries.heads.to_vector<int64_t>())
      result.source_ids.push_back(graph.entities[head]);
    for (const int64_t relation : queries.relations.to_vector<int64_t>())
      result.relations.push_back(graph.relations[relation]);
    return result;
  }

 private:
  std::unique_ptr<KGEModel> model_;
};

}  // namespace

std::unique_ptr<ServedModel> typed_model(SavedRun saved, const PredictorOptions& options) {
  const TypedSpec::Target target = saved.spec.typed_spec().target;
  if (target == TypedSpec::Target::Column)
    return std::make_unique<ColumnModel>(std::move(saved), options);
  if (target == TypedSpec::Target::Triples)
    return std::make_unique<TripleModel>(std::move(saved), options);
  return std::make_unique<LinkModel>(std::move(saved), options);
}

}  // namespace gnn::pipeline
