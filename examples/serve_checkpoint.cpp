// Runs a model that `gnn train --checkpoint` saved on new tables, and writes what `gnn predict`
// writes.
//
//     serve_checkpoint CHECKPOINT EDGES NODES OUT.npy

#include <gnn/gnn.h>

#include <cstdio>

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::fputs("usage: serve_checkpoint CHECKPOINT EDGES NODES OUT.npy\n", stderr);
    return 2;
  }
  const gnn::Predictor predictor(argv[1]);
  const gnn::WrittenPredictions written =
      predictor.predict_to_file({{"data", argv[2]}, {"data.nodes", argv[3]}}, argv[4]);
  std::printf("%ld rows of %ld outputs\n", written.rows, written.outputs);
} catch (const gnn::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
