#pragma once

// Transforms of `pos`, which is floating [nodes, dimensions], and of meshes, whose faces are
// `data.node_index("face")`: integers [3, faces].

#include <gnn/data/transform.h>

#include <optional>

namespace gnn {

struct EdgeGeometryOptions {
  /// Maps the values into `interval`, by `max_value` or else by the graph's largest.
  bool norm = true;
  std::optional<double> max_value = {};
  /// The values follow the columns of `edge_attr`, and otherwise replace them.
  bool cat = true;
  std::pair<double, double> interval = {0, 1};
};

/// Each edge's length, as an edge feature.
struct Distance : Transform {
  explicit Distance(const EdgeGeometryOptions& options = {});
};

/// Each edge's pos[source] - pos[target], as edge features. The norm maps 0 to the interval's
/// middle.
struct Cartesian : Transform {
  explicit Cartesian(const EdgeGeometryOptions& options = {});
};

/// Moves the mean position to 0, and scales all into (-1, 1).
struct NormalizeScale : Transform {
  NormalizeScale();
};

/// Turns the positions about an axis, or in a plane about 0, by an angle that is uniform in
/// [-degrees, degrees] or in the given range. As in PyG, a positive angle turns clockwise.
/// The nodes' "normal" and "forces", and the graph's "cell", "stress" and "virial", turn along.
struct RandomRotate : Transform {
  explicit RandomRotate(double degrees, int axis = 0);
  explicit RandomRotate(std::pair<double, double> degrees, int axis = 0);
};

/// Moves each coordinate of each node by a number that is uniform in [-translate, translate].
struct RandomJitter : Transform {
  explicit RandomJitter(double translate);
  /// With a bound for each dimension.
  explicit RandomJitter(const std::vector<double>& translate);
};

struct FaceToEdgeOptions {
  bool remove_faces = true;
};

/// Replaces the edges by those of the triangles, or of tetrahedra [4, count], in both directions.
struct FaceToEdge : Transform {
  explicit FaceToEdge(const FaceToEdgeOptions& options = {});
};

struct SamplePointsOptions {
  /// Gives each point the unit normal of its triangle, as the node attribute "normal".
  bool include_normals = false;
};

/// Replaces a mesh in three dimensions by `num` points that are uniform over its surface. It keeps
/// the graph's label and attributes, and throws if the nodes have any but `pos`, or have edges.
struct SamplePoints : Transform {
  explicit SamplePoints(int64_t num, const SamplePointsOptions& options = {});
};

}  // namespace gnn
