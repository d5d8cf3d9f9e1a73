// Counts each atom's neighbours within 5 Å, and writes the frames back with that as a column.
//
//   atoms_and_neighbors IN.xyz OUT.xyz

#include <gnn/gnn.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw gnn::Error("usage: atoms_and_neighbors IN.xyz OUT.xyz");
  std::vector<gnn::XyzFrame> frames = gnn::read_xyz(argv[1]);
  int64_t pairs = 0;
  for (gnn::XyzFrame& frame : frames) {
    gnn::Data& atoms = frame.data;
    const gnn::NeighborList list = gnn::neighbor_list(
        atoms.pos, 5.0, {.cell = atoms.graph("cell"), .pbc = atoms.graph("pbc")});
    atoms.node("neighbors") = gnn::bincount(list.edge_index.target(), {}, atoms.num_nodes());
    pairs += list.edge_index.num_edges();
  }
  gnn::write_xyz(argv[2], frames);
  std::cout << frames.size() << " frames, " << pairs << " pairs\n";
} catch (const gnn::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
