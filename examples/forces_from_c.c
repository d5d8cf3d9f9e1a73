/* An energy and its forces from an exported model, in C99.
 *
 *   forces_from_c MODEL
 *
 * The model takes pos, z and edge_index, and returns one number. */

#include <gnn/c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { ATOMS = 3, EDGES = 6 };

static void check(int status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", gnn_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  double pos[ATOMS][3] = {{0, 0, 0}, {0.96, 0, 0}, {-0.24, 0.93, 0}};
  int64_t z[ATOMS] = {4, 1, 1};
  int64_t edges[2][EDGES] = {{0, 0, 1, 1, 2, 2}, {1, 2, 0, 2, 0, 1}};
  double energy, gradient[ATOMS][3];
  gnn_model* model;
  gnn_session* session;

  if (argc != 2) {
    fprintf(stderr, "usage: forces_from_c MODEL\n");
    return 2;
  }
  check(gnn_model_open(argv[1], "auto", "fp64", &model));
  check(gnn_session_create(model, &session));
  check(gnn_set_input(session, "pos", &(gnn_array){pos, GNN_FLOAT64, 2, {ATOMS, 3}}));
  check(gnn_set_input(session, "z", &(gnn_array){z, GNN_INT64, 1, {ATOMS}}));
  check(gnn_set_input(session, "edge_index", &(gnn_array){edges, GNN_INT64, 2, {2, EDGES}}));
  check(gnn_require_gradient(session, "pos", 1));

  /* Each run reads the arrays anew, so the atoms can move in place. */
  for (int step = 0; step < 5; ++step) {
    check(gnn_run(session));
    check(gnn_backward(session, NULL, NULL));
    check(gnn_copy_output(session, NULL, &(gnn_array){&energy, GNN_FLOAT64, 0}));
    check(gnn_copy_gradient(session, "pos", &(gnn_array){gradient, GNN_FLOAT64, 2, {ATOMS, 3}}));
    printf("energy %.9f, force on the first atom %.6f %.6f %.6f\n", energy, -gradient[0][0],
           -gradient[0][1], -gradient[0][2]);
    for (int i = 0; i < ATOMS; ++i) {
      for (int axis = 0; axis < 3; ++axis) pos[i][axis] -= 0.1 * gradient[i][axis];
    }
  }
  gnn_session_destroy(session);
  gnn_model_close(model);
  return 0;
}
