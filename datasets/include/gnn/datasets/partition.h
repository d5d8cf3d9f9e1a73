#pragma once

// Cutting one graph into parts, and folders of parts. docs/partitioning.md has the whole picture.

#include <gnn/data/data_part.h>
#include <gnn/datasets/graph_dataset.h>

namespace gnn {

/// Whether this build has METIS. Without it nothing can be cut, and folders of parts still open.
bool has_metis();

struct PartitionOptions {
  int64_t num_parts = 2;
  /// Cuts in two again and again, in place of METIS's k-way method.
  bool recursive = false;
  int seed = 0;
};

/// int64 [nodes] on the CPU: each node's part. Few edges run between parts, whatever their
/// direction or weight, and no part is empty. The parts have about equally many nodes, incoming
/// edges and, if there is a `train_mask`, training nodes.
Tensor partition_nodes(const Data& graph, const PartitionOptions& options);

struct PartitionSummary {
  struct Part {
    /// An edge belongs to the part of its target.
    int64_t nodes = 0, edges = 0, train_nodes = 0;
    /// The edges whose source is in another part, and how many such sources there are.
    int64_t cut_edges = 0, halo = 0;
  };

  /// The sums over all parts.
  Part total() const;

  std::vector<Part> parts;
  /// What the reader assumed, and what was left out. Show these to the user.
  std::vector<std::string> notes = {};
};

/// The newest format of a folder of parts that this release reads, and the one that it writes.
inline constexpr int kPartsVersion = 1;

/// Cuts the graph, and writes a file for each part into `folder`, which must be new or empty.
/// `read` are the options with which the dataset was read, whose split the folder remembers.
PartitionSummary write_parts(const std::filesystem::path& folder, const GraphDataset& dataset,
                             const PartitionOptions& options, const ReadOptions& read = {});

struct StreamOptions {
  /// For the edges and features that are in memory at once while the graph is cut.
  int64_t buffer_bytes = int64_t{1} << 30;
};

/// The same for an `.npz` or a folder of `.npy` files that does not fit in memory. Beyond the
/// buffer, it holds the labels, a few numbers for each node, and at the end one part at a time.
PartitionSummary stream_parts(const std::filesystem::path& folder,
                              const std::filesystem::path& arrays, const PartitionOptions& options,
                              const ReadOptions& read = {}, const StreamOptions& stream = {});

/// Whether it is a folder of parts, even a damaged one. read_dataset joins one into its graph.
bool holds_parts(const std::filesystem::path& path);

// Every rank calls these two. If one fails, all throw.

/// This rank's share of a folder, for any number of ranks. It opens only the parts that it needs,
/// and the cut is that of the folder if the number of ranks divides the number of parts.
DataPart read_own_part(const std::filesystem::path& folder, const ReadOptions& options = {});
/// This rank's share of a graph that each rank holds whole, on the CPU. The first rank cuts it.
DataPart cut_own_part(const Data& whole, int seed = 0);

}  // namespace gnn
