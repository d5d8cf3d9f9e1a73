#include <gnn/datasets/generated.h>

#include <utility>

#include "datasets/src/plain_graph.h"
#include "datasets/src/portable_random.h"
#include "gnn/internal/base/check.h"

namespace gnn {
namespace {

using detail::PortableRandom;

constexpr int kWordsPerPaper = 18;  // as in Cora
// The share of a paper's words that come from its class's part of the vocabulary. Set so that, as
// on Cora, the words alone are not enough and the citations matter.
constexpr double kTopicalShare = 0.23;

void check_options(const CitationGraphOptions& options) {
  const auto check_range = [](std::string_view name, int64_t value, int64_t least) {
    GNN_CHECK(value >= least && value <= INT32_MAX, "citation_graph",
              "{} is {}, and must be from {} to {}", name, value, least, INT32_MAX);
  };
  check_range("classes", options.classes, 2);
  check_range("features", options.features, options.classes);
  check_range("nodes", options.nodes, 1);
  check_range("pairs", options.pairs, 0);
  check_range("train_per_class", options.train_per_class, 1);
  check_range("val_nodes", options.val_nodes, 0);
  check_range("test_nodes", options.test_nodes, 0);
  GNN_CHECK(options.homophily >= 0 && options.homophily <= 1, "citation_graph",
            "homophily is {}, and must be from 0 to 1", options.homophily);
  const int64_t split =
      options.classes * options.train_per_class + options.val_nodes + options.test_nodes;
  GNN_CHECK(split <= options.nodes, "citation_graph",
            "the split needs {} nodes and there are {}; lower train_per_class, val_nodes or "
            "test_nodes",
            split, options.nodes);
}

std::vector<int64_t> draw_labels(const CitationGraphOptions& options, PortableRandom& random) {
  std::vector<int64_t> labels(options.nodes);
  for (int64_t node = 0; node < options.nodes; ++node) {
    const bool trains = node < options.classes * options.train_per_class;
    labels[node] = trains ? node % options.classes : random.below(options.classes);
  }
  return labels;
}

std::vector<detail::NodePair> draw_citations(const CitationGraphOptions& options,
                                             const std::vector<int64_t>& labels,
                                             PortableRandom& random) {
  std::vector<std::vector<int32_t>> papers_of_class(options.classes);
  for (int32_t node = 0; node < options.nodes; ++node) {
    papers_of_class[labels[node]].push_back(node);
  }
  std::vector<detail::NodePair> citations(options.pairs);
  for (int64_t pair = 0; pair < options.pairs; ++pair) {
    // The papers cite in turn, so that none is left isolated.
    const auto citing = static_cast<int32_t>(pair % options.nodes);
    int64_t cited_class = labels[citing];
    if (random.uniform() >= options.homophily) {
      cited_class = (cited_class + 1 + random.below(options.classes - 1)) % options.classes;
    }
    // Squaring makes a few papers much cited. They are the last ones, not the training nodes.
    const std::vector<int32_t>& papers = papers_of_class[cited_class];
    const double u = random.uniform();
    citations[pair] = {citing, papers.rbegin()[static_cast<int64_t>(u * u * papers.size())]};
  }
  return citations;
}

std::vector<float> draw_words(const CitationGraphOptions& options,
                              const std::vector<int64_t>& labels, PortableRandom& random) {
  const int64_t words_per_class = options.features / options.classes;
  std::vector<float> bags(options.nodes * options.features);
  for (int64_t node = 0; node < options.nodes; ++node) {
    for (int i = 0; i < kWordsPerPaper; ++i) {
      const int64_t word = random.uniform() < kTopicalShare
                               ? labels[node] * words_per_class + random.below(words_per_class)
                               : random.below(options.features);
      bags[node * options.features + word] = 1;
    }
  }
  return bags;
}

}  // namespace

Data citation_graph(const CitationGraphOptions& options) {
  check_options(options);
  PortableRandom random(options.seed);
  const int64_t nodes = options.nodes;
  const int64_t train_nodes = options.classes * options.train_per_class;

  detail::PlainGraph graph;
  graph.labels = draw_labels(options, random);
  graph.edges = detail::build_adjacency(draw_citations(options, graph.labels, random), nodes,
                                        detail::Directions::Both);
  graph.num_features = options.features;
  graph.features = draw_words(options, graph.labels, random);
  graph.train_mask = detail::range_mask(nodes, 0, train_nodes);
  graph.val_mask = detail::range_mask(nodes, train_nodes, train_nodes + options.val_nodes);
  graph.test_mask = detail::range_mask(nodes, nodes - options.test_nodes, nodes);
  return detail::to_data(std::move(graph));
}

}  // namespace gnn
