#include <gnn/core/guards.h>
#include <gnn/data/transforms/geometry.h>
#include <gnn/indexing/gather.h>
#include <gnn/indexing/sampling.h>
#include <gnn/linalg/geometry.h>
#include <gnn/linalg/linalg.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/matmul.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/undirected.h>

#include <cmath>
#include <numbers>

#include "data/src/transforms/parts.h"

namespace gnn {

using namespace detail;

namespace {

/// In fp32 or float64.
Tensor positions_of(std::string_view op, const Data& data) {
  require(data.pos.defined() && data.pos.is_floating() && data.pos.dim() == 2, op,
          "needs pos, floating [nodes, dimensions], got {}", data.pos);
  return upcast(data.pos);
}

Tensor faces_of(std::string_view op, const Data& data, int64_t most_corners) {
  require(data.has(Owner::NodeIndex, "face"), op, "needs the faces, as node_index(\"face\")");
  require_consistent(op, data);
  require_node_indices(op, data);
  const Tensor& face = data.node_index("face");
  require(face.dim() == 2 && face.size(0) >= 3 && face.size(0) <= most_corners, op,
          "needs faces [3, count], got {}", face);
  return face.to(DType::Int64);
}

void require_no_period(std::string_view op, const Data& data) {
  require(!data.has(Owner::Graph, "pbc") || !any(data.graph("pbc") != 0).item<bool>(), op,
          "would ignore the cell of a periodic structure; see neighbor_list and edge_vectors");
}

/// Turns `pos`, and the attributes that are known to hold directions.
Data turned(Data data, const Tensor& turn) {
  const FullPrecisionGuard as_given;
  const auto rows = [&](const Tensor& values, const char* name) {
    require(values.is_floating() && values.dim() >= 2 && values.size(-1) == turn.size(0),
            "RandomRotate", "cannot turn {}, which is {}", name, values);
    const Tensor wide = upcast(values);
    return matmul(wide, turn.t().to(wide.dtype()).to(wide.device())).to(values.dtype());
  };
  data.pos = rows(data.pos, "pos");
  for (const char* name : {"normal", "forces"}) {
    if (data.has(Owner::Node, name)) data.node(name) = rows(data.node(name), name);
  }
  if (data.has(Owner::Graph, "cell")) data.graph("cell") = rows(data.graph("cell"), "cell");
  for (const char* name : {"stress", "virial"}) {
    if (!data.has(Owner::Graph, name)) continue;
    Tensor& matrix = data.graph(name);
    matrix = rows(rows(matrix, name).transpose(-1, -2), name).transpose(-1, -2).contiguous();
  }
  return data;
}

/// Zeros stay, where PyG would give NaN.
Tensor divided_by_largest(const Tensor& values) {
  if (values.numel() == 0) return values;
  const Tensor largest = amax(abs(values));
  return values / where(largest == 0, 1, largest);
}

Transform edge_geometry(std::string_view op, const EdgeGeometryOptions& options, bool is_length) {
  require(options.max_value.value_or(1) > 0, op, "max_value must be positive, got {}",
          options.max_value.value_or(1));
  return [=](Data data) {
    const Tensor pos = positions_of(op, data);
    const EdgeIndex& edges = checked_edges(op, data);
    require_no_period(op, data);
    Tensor values = gather(pos, edges.source()) - gather(pos, edges.target());
    if (is_length) values = linalg::vector_norm(values, 2, 1, true);
    if (options.norm) {
      const auto [low, high] = options.interval;
      values = options.max_value ? values / *options.max_value : divided_by_largest(values);
      values = low + (high - low) * (is_length ? values : (values + 1) / 2);
    }
    data.edge_attr =
        with_columns(op, options.cat ? data.edge_attr : Tensor(), values.to(data.pos.dtype()));
    return data;
  };
}

/// One bound stands for all dimensions if `is_shared`.
Transform jitter(const std::vector<double>& bounds, bool is_shared) {
  return [=](Data data) {
    const Tensor pos = positions_of("RandomJitter", data);
    require(is_shared || std::ssize(bounds) == pos.size(1), "RandomJitter",
            "has {} bounds for {} dimensions", bounds.size(), pos.size(1));
    const Tensor shifts = 2 * rand(pos.shape(), pos.device()).to(pos.dtype()) - 1;
    data.pos =
        (pos + shifts * tensor(bounds).to(pos.dtype()).to(pos.device())).to(data.pos.dtype());
    return data;
  };
}

void require_bare_mesh(std::string_view op, const Data& data) {
  const auto require_not = [&](bool has, const std::string& what) {
    require(!has, op, "it replaces the nodes, and so would lose {}; remove that first", what);
  };
  require_not(data.x.defined(), "x");
  require_not(data.num_edges() > 0, "edge_index");
  require_not(has_node_labels(data), "the nodes' y or masks");
  for (const Field& field : fields_of(data)) {
    require_not((field.kind == FieldKind::Node && field.name != "pos") ||
                    (field.kind == FieldKind::NodeIndex && field.name != "face"),
                field.key());
  }
}

}  // namespace

Distance::Distance(const EdgeGeometryOptions& options)
    : Transform(edge_geometry("Distance", options, true)) {}

Cartesian::Cartesian(const EdgeGeometryOptions& options)
    : Transform(edge_geometry("Cartesian", options, false)) {}

NormalizeScale::NormalizeScale()
    : Transform([](Data data) {
        const Tensor pos = positions_of("NormalizeScale", data);
        require_no_period("NormalizeScale", data);
        data.pos = (divided_by_largest(pos - mean(pos, 0, true)) * 0.999999).to(data.pos.dtype());
        return data;
      }) {}

RandomRotate::RandomRotate(double degrees, int axis) : RandomRotate({-degrees, degrees}, axis) {}

RandomRotate::RandomRotate(std::pair<double, double> degrees, int axis)
    : Transform([=](Data data) {
        const int64_t size = positions_of("RandomRotate", data).size(1);
        require(size == 2 || size == 3, "RandomRotate", "needs 2 or 3 dimensions, got {}", size);
        const double angle = std::lerp(degrees.first, degrees.second, rand({1}).item<double>()) *
                             std::numbers::pi / 180;
        const int a = size == 2 ? 0 : (axis + 1) % 3, b = size == 2 ? 1 : (axis + 2) % 3;
        std::vector<double> turn = eye(size).to_vector<double>();
        turn[a * size + a] = turn[b * size + b] = std::cos(angle);
        turn[a * size + b] = std::sin(angle);
        turn[b * size + a] = -std::sin(angle);
        return turned(std::move(data), tensor(turn, {size, size}));
      }) {
  require(axis >= 0 && axis <= 2, "RandomRotate", "axis must be 0, 1 or 2, got {}", axis);
}

RandomJitter::RandomJitter(double translate) : Transform(jitter({translate}, true)) {}
RandomJitter::RandomJitter(const std::vector<double>& translate)
    : Transform(jitter(translate, false)) {}

FaceToEdge::FaceToEdge(const FaceToEdgeOptions& options)
    : Transform([=](Data data) {
        const Tensor face = faces_of("FaceToEdge", data, 4);
        require_no_edge_fields("FaceToEdge", data);
        std::vector<Tensor> sides;
        for (int64_t a = 0; a < face.size(0); ++a) {
          for (int64_t b = 0; b < a; ++b) sides.push_back(stack({face[a], face[b]}));
        }
        data.edge_index = to_undirected(EdgeIndex(cat(sides, 1), data.num_nodes())).edge_index;
        if (options.remove_faces) data.attributes.erase({Owner::NodeIndex, "face"});
        return data;
      }) {}

SamplePoints::SamplePoints(int64_t num, const SamplePointsOptions& options)
    : Transform([=](Data data) {
        constexpr std::string_view kOp = "SamplePoints";
        // In double, the area of no fp32 triangle overflows or vanishes.
        const Tensor pos = positions_of(kOp, data).to(DType::Float64);
        const Tensor face = faces_of(kOp, data, 3);
        require(pos.size(1) == 3, kOp, "needs 3 dimensions, got {}", pos.size(1));
        require_bare_mesh(kOp, data);
        const Tensor corner = pos[face[0]], u = pos[face[1]] - corner, v = pos[face[2]] - corner;
        const Tensor normal = cross(u, v), area = linalg::vector_norm(normal, 2, 1);
        const double total = sum(area).item<double>();
        require(total > 0 && std::isfinite(total), kOp, "the mesh has the area {}", total / 2);

        const Tensor chosen = multinomial(area.detach() / total, num, true);
        Tensor shares = rand({num, 2}, pos.device()).to(pos.dtype());
        // The far half of the parallelogram folds back onto the triangle.
        shares = where(sum(shares, 1, true) > 1, 1 - shares, shares);
        const DType dtype = data.pos.dtype();
        data.pos =
            (corner[chosen] + shares.slice(1, 0, 1) * u[chosen] + shares.slice(1, 1, 2) * v[chosen])
                .to(dtype);
        if (options.include_normals)
          data.node("normal") = (normal[chosen] / area[chosen].unsqueeze(1)).to(dtype);
        data.edge_index = {};
        data.attributes.erase({Owner::NodeIndex, "face"});
        return data;
      }) {
  require(num >= 1, "SamplePoints", "num must be at least 1, got {}", num);
}

}  // namespace gnn
