#include <fmt/core.h>
#include <gnn/base/choose.h>
#include <gnn/layers/explainer.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <cmath>

#include "data/internal/fields.h"
#include "gnn/internal/core/thread_generator.h"
#include "io/internal/file.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/explain/neighborhood.h"
#include "pipeline/src/thread_count_guard.h"

namespace gnn {
namespace {

using pipeline::Neighborhood;
using Algorithm = decltype(ExplainerOptions::algorithm);

/// In the order of the variant.
constexpr Named<Algorithm> kExplainMethods[] = {{"gnn_explainer", GNNExplainer{.epochs = 200}},
                                                {"integrated_gradients", IntegratedGradients()},
                                                {"attention", AttentionExplainer()}};

int64_t node_with_id(const GraphDataset& dataset, const std::string& id) {
  const int64_t nodes = dataset.data.num_nodes();
  for (int64_t node = 0; node < nodes; ++node) {
    if (dataset.id_of(node) == id) return node;
  }
  throw UsageError(
      fmt::format("the graph has no node {}{}", detail::in_quotes(id),
                  nodes == 0 ? "" : "; its first is " + detail::in_quotes(dataset.id_of(0))));
}

/// One of a model's outputs.
struct ExplainedOutput {
  ExplainedOutput(const pipeline::ModelSpec& model, const Tensor& row, std::optional<int64_t> given)
      : spec(model),
        number(given.value_or(spec.task == Task::Regression ? 0 : argmax(row, 0).item<int64_t>())) {
    if (number < 0 || number >= spec.outputs)
      throw UsageError(fmt::format("--output must be below {}, got {}", spec.outputs, number));
  }

  std::string name_of(int64_t output) const {
    if (spec.task != Task::Classification)
      return fmt::format("{} {}", spec.task == Task::Regression ? "value" : "label", output);
    const std::vector<std::string>& names = spec.class_names();
    return std::ssize(names) == spec.outputs ? names[output] : std::to_string(output);
  }

  /// [rows, 1]: its log-odds, or its value.
  Tensor score(const Tensor& out) const {
    Tensor own = out.slice(1, number, number + 1);
    if (spec.task != Task::Classification || spec.outputs == 1) return own;
    const Tensor others = cat({out.slice(1, 0, number), out.slice(1, number + 1, spec.outputs)}, 1);
    return own - logsumexp(others, 1, true);
  }

  double result(const Tensor& out) const {
    const Tensor value = score(out).to(DType::Float64);
    return (spec.task == Task::Regression ? value : sigmoid(value)).item<double>();
  }

  std::string text_for(const Tensor& out) const {
    if (spec.task == Task::Classification) return name_of(argmax(out, 1).item<int64_t>());
    return fmt::format("{:.4g}", result(out));
  }

  const pipeline::ModelSpec& spec;
  int64_t number;
};

std::vector<double> edge_scores(const Neighborhood& part, const ExplainedOutput& output,
                                const Algorithm& algorithm) {
  if (part.data.num_edges() == 0) return {};
  const bool learns_a_class =
      std::holds_alternative<GNNExplainer>(algorithm) && output.spec.task != Task::Regression;
  const Explainer explainer(
      part.network->module(),
      [&](const Features&, const EdgeIndex&) { return output.score(part.output()); },
      {.algorithm = algorithm,
       .mode = learns_a_class ? ModelMode::BinaryClassification : ModelMode::Regression});
  // The same question gets the same answer.
  const detail::ThreadGeneratorGuard own_draws(0);
  return explainer({}, part.data.edge_index, {.target = learns_a_class ? tensor({1}) : Tensor()})
      .edge_mask.to_vector<double>();
}

/// Grows a picture from the node, each time by the strongest link that touches it.
class StrongestLinks {
 public:
  /// The scores of a link's edges add up if `are_shares`, and otherwise the largest counts.
  StrongestLinks(const Neighborhood& part, const std::vector<double>& scores, bool are_shares)
      : nodes{part.node},
        sources_(part.data.edge_index.source().to_vector<int64_t>()),
        targets_(part.data.edge_index.target().to_vector<int64_t>()),
        is_shown_(scores.size()) {
    std::map<Ends, double> left;
    for (size_t edge = 0; edge < scores.size(); ++edge) {
      if (scores[edge] == 0 || sources_[edge] == targets_[edge]) continue;
      double& score = left[ends_of(edge)];
      score = are_shares ? score + scores[edge] : std::max(score, scores[edge]);
    }
    constexpr size_t kMostLinks = 16;
    constexpr double kWeakest = 0.02;
    for (double strongest = 0; links.size() < kMostLinks;) {
      const auto strength = [&](const std::pair<const Ends, double>& link) {
        const size_t near = std::min(place_of(link.first.first), place_of(link.first.second));
        return near < nodes.size() ? std::abs(link.second) : 0;
      };
      const auto best = std::ranges::max_element(left, {}, strength);
      if (best == left.end() || strength(*best) <= kWeakest * strongest) break;
      strongest = std::max(strongest, strength(*best));
      add(best->first, best->second);
      left.erase(best);
    }
  }

  Tensor edge_mask() const { return tensor(is_shown_); }

  std::vector<int64_t> nodes;
  std::vector<NodeExplanation::Link> links;

 private:
  using Ends = std::pair<int64_t, int64_t>;

  Ends ends_of(size_t edge) const { return std::minmax(sources_[edge], targets_[edge]); }
  size_t place_of(int64_t node) const { return std::ranges::find(nodes, node) - nodes.begin(); }

  void add(Ends ends, double score) {
    auto [near, far] = ends;
    if (place_of(far) < place_of(near)) std::swap(near, far);
    if (place_of(far) == nodes.size()) nodes.push_back(far);
    NodeExplanation::Link link{place_of(near), place_of(far), false, false, score};
    for (size_t edge = 0; edge < sources_.size(); ++edge) {
      if (ends_of(edge) != ends) continue;
      is_shown_[edge] = true;
      (sources_[edge] == near ? link.runs_outwards : link.runs_inwards) = true;
    }
    links.push_back(link);
  }

  std::vector<int64_t> sources_, targets_;
  std::vector<bool> is_shown_;
};

std::vector<NodeExplanation::Edge> ranked_edges(const Neighborhood& part,
                                                const GraphDataset& dataset,
                                                const std::vector<double>& scores) {
  const auto sources = part.data.edge_index.source().to_vector<int64_t>();
  const auto targets = part.data.edge_index.target().to_vector<int64_t>();
  std::vector<NodeExplanation::Edge> edges;
  for (size_t edge = 0; edge < scores.size(); ++edge) {
    if (scores[edge] == 0) continue;
    edges.push_back({dataset.id_of(part.nodes[sources[edge]]),
                     dataset.id_of(part.nodes[targets[edge]]), scores[edge]});
  }
  std::ranges::sort(edges, {},
                    [](const NodeExplanation::Edge& edge) { return -std::abs(edge.score); });
  return edges;
}

NodeExplanation explained(const pipeline::TrainedModel& model, const GraphDataset& dataset,
                          const NodeExplanationRequest& request, const Algorithm& algorithm) {
  const pipeline::ModelSpec& spec = model.saved().spec;
  const int64_t node = node_with_id(dataset, request.node);
  const PrecisionGuard compute(model.precision.compute);
  const NoGradGuard no_grad;
  auto [data, side] = model.inputs_of(dataset);
  detail::drop_labels(data);
  const Tensor whole = model.network().predict(data, side);
  if (!all(isfinite(whole[node])).item<bool>())
    throw Error("the node's output is NaN or infinite; try a wider precision");
  const auto row_of = [&](int64_t row) { return upcast(whole.slice(0, row, row + 1)); };
  const ExplainedOutput output(spec, whole[node], request.output);
  const Neighborhood part = Neighborhood::of(model, data, side, node, whole);
  const std::vector<double> scores = edge_scores(part, output, algorithm);
  const StrongestLinks shown(part, scores, std::holds_alternative<IntegratedGradients>(algorithm));

  NodeExplanation why{
      .method = std::string(kExplainMethods[algorithm.index()].first),
      .task = spec.task,
      .output = output.name_of(output.number),
      .result = output.result(row_of(node)),
      .with_links_alone = output.result(part.with_edges(shown.edge_mask()).output()),
      .without_links = output.result(part.with_edges(~shown.edge_mask()).output()),
      .edges = ranked_edges(part, dataset, scores),
      .links = shown.links,
      .columns = rank_columns(part, spec.encoder, dataset,
                              [&](const Tensor& out) { return output.score(out); })};
  for (const int64_t each : shown.nodes)
    why.nodes.push_back(
        {dataset.id_of(part.nodes[each]), output.text_for(row_of(part.nodes[each]))});
  return why;
}

}  // namespace

NodeExplanation explain_node(const std::filesystem::path& checkpoint,
                             const NodeExplanationRequest& request,
                             const PredictorOptions& options) {
  const Algorithm& algorithm = choose("explain", "method", request.method, kExplainMethods);
  if (!request.out.empty()) {
    if (detail::folded(request.out.extension().string()) != ".html")
      throw UsageError(fmt::format("{}: --out must end in .html", request.out.string()));
    detail::require_writable(request.out);
    pipeline::refuse_to_replace(request.data.file, request.out);
  }
  const pipeline::ThreadCountGuard threads(options.compute.threads);
  const auto served = pipeline::open_checkpoint(checkpoint, options);
  const auto* model = dynamic_cast<const pipeline::TrainedModel*>(served.get());
  if (model == nullptr || model->saved().spec.encoder.has_many_graphs) {
    throw UsageError(
        "explain needs a checkpoint of gnn train on the nodes of one graph, and not on many "
        "graphs, related tables or links");
  }
  NodeExplanation why =
      explained(*model, model->read(request.data, request.out), request, algorithm);
  if (!request.out.empty()) detail::write_file_atomically(request.out, why.to_html());
  return why;
}

}  // namespace gnn
