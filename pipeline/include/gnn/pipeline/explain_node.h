#pragma once

// What `gnn explain` does. docs/explanations.md describes the page.

#include <gnn/pipeline/predictor.h>

namespace gnn {

struct NodeExplanationRequest {
  /// The node's id, as `gnn predict` writes it.
  std::string node;
  /// What scores the edges: "integrated_gradients", "gnn_explainer" or "attention".
  std::string method = "integrated_gradients";
  /// The number of the class, label or value to explain. By default the predicted class, the
  /// likeliest label, or the first value.
  std::optional<int64_t> output = {};
  /// The files with the graph; by default those of training.
  Settings data = {};
  /// If given, the .html file to write. It must not be one of the inputs.
  std::filesystem::path out = {};
};

/// Why a model gave one node its result, under the data's own ids and names.
struct NodeExplanation {
  struct Edge {
    std::string source, target;
    double score;
  };
  /// The edges between two nodes, in both directions.
  struct Link {
    /// Positions in `nodes`. An earlier link reaches `near`, unless that is the explained node.
    size_t near, far;
    bool runs_outwards, runs_inwards;
    double score;
  };
  struct Node {
    std::string id;
    /// Its predicted class, or its own value of the explained output.
    std::string result;
  };
  /// Integrated gradients, as the column's encoded values grow from 0.
  struct Column {
    std::string name;
    /// The explained node's, as text.
    std::string value;
    bool is_of_edges;
    /// At the explained node, and at all other nodes or edges.
    double own, others;
  };

  std::string method;
  Task task;
  /// The name of the explained class, label or value.
  std::string output;
  /// Its probability or value: in the graph, with only `links`, and with all but those.
  double result, with_links_alone, without_links;
  /// All whose score is not 0, by falling magnitude. Integrated gradients are in log-odds, or in
  /// the units of a regression's target.
  std::vector<Edge> edges;
  /// The strongest that hang together with the explained node, which is the first of `nodes`.
  std::vector<Link> links;
  std::vector<Node> nodes;
  /// By falling |own| + |others|.
  std::vector<Column> columns;

  /// One page that needs no other file, and has no script.
  std::string to_html() const;
};

/// For a checkpoint of `gnn train` on the nodes of one graph.
NodeExplanation explain_node(const std::filesystem::path& checkpoint,
                             const NodeExplanationRequest& request,
                             const PredictorOptions& options = {});

}  // namespace gnn
