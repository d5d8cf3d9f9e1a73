/* gnn from C99, and from any language that can call C. Link libgnn_c. docs/c-api.md has a guide.
 *
 * A function that returns int gives 0, or else 1 and sets gnn_last_error(). None throws or aborts.
 * Threads may share a model. A session belongs to one thread at a time. */

#ifndef GNN_C_API_H
#define GNN_C_API_H

/* NOLINTBEGIN: the checks are for C++. */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned;

typedef struct gnn_model gnn_model;
/* The inputs and the results of calls of one model. */
typedef struct gnn_session gnn_session;

enum {
  GNN_FLOAT32 = 0,
  GNN_FLOAT16 = 1,
  GNN_BFLOAT16 = 2,
  GNN_FLOAT64 = 3,
  GNN_INT64 = 4,
  GNN_INT32 = 5,
  GNN_BOOL = 6 /* a byte that is 0 or 1 */
};

/* Elements in row-major order. */
typedef struct gnn_array {
  void* data;
  int32_t dtype;
  int32_t ndim;
  int64_t shape[8];
  /* 0 for host memory, or 1 for that of GPU number `gpu`. */
  int32_t on_gpu;
  int32_t gpu;
} gnn_array;

/* As "major.minor.patch". */
const char* gnn_version(void);
/* Why this thread's last call failed. It stands until the thread's next failure. */
const char* gnn_last_error(void);
/* How many CPU threads the calling thread's runs may use. */
int gnn_set_num_threads(int count);

/* Opens a .pt2, an .onnx, a model that gnn saved from one, or a checkpoint of `gnn train`.
 * `device` is "cpu", "cuda", "cuda:N" or "auto"; NULL is "cpu". `precision` is "fp64", "fp32",
 * "tf32", "fp16" or "bf16"; NULL is the model's own. */
int gnn_model_open(const char* path, const char* device, const char* precision, gnn_model** model);
/* Its sessions stay usable. NULL is passed over. */
void gnn_model_close(gnn_model* model);
/* The name of an input or an output, or NULL past the last. It stands until the model is closed. */
const char* gnn_model_input_name(const gnn_model* model, int number);
const char* gnn_model_output_name(const gnn_model* model, int number);

int gnn_session_create(const gnn_model* model, gnn_session** session);
/* NULL is passed over. */
void gnn_session_destroy(gnn_session* session);

/* The elements are not copied, and never written. Each run reads them anew, and they must stay
 * until the input is set again or the session ends, and unchanged while gradients are asked for. */
int gnn_set_input(gnn_session* session, const char* name, const gnn_array* array);
/* These take the tensor over, and call its deleter. If they fail, it is still the caller's. */
int gnn_set_input_dlpack(gnn_session* session, const char* name, struct DLManagedTensor* tensor);
int gnn_set_input_dlpack_versioned(gnn_session* session, const char* name,
                                   struct DLManagedTensorVersioned* tensor);
/* Whether the runs from now on keep what the gradient for this input needs. */
int gnn_require_gradient(gnn_session* session, const char* input, int required);

/* Runs the model, and waits for it. */
int gnn_run(gnn_session* session);

/* Points `array` at an output on the model's device, with no copy. It stands until the session's
 * next run. With a `name` of NULL it is the first. */
int gnn_get_output(gnn_session* session, const char* name, gnn_array* array);
/* Copies an output to the caller's array, on any device. That must have its shape, and a type that
 * is floating if the output's is. */
int gnn_copy_output(gnn_session* session, const char* name, const gnn_array* array);
/* It stands until the caller calls its deleter. */
int gnn_get_output_dlpack(gnn_session* session, const char* name, struct DLManagedTensor** tensor);

/* Computes the gradient of an output for all inputs that require one. It is that of the sum of the
 * output's elements, each times its element of `weights` if that is not NULL. */
int gnn_backward(gnn_session* session, const char* output, const gnn_array* weights);
/* As for outputs. A gradient has its input's shape, type and device, and stands until the next
 * gnn_backward or gnn_run. */
int gnn_get_gradient(gnn_session* session, const char* input, gnn_array* array);
int gnn_copy_gradient(gnn_session* session, const char* input, const gnn_array* array);
int gnn_get_gradient_dlpack(gnn_session* session, const char* input,
                            struct DLManagedTensor** tensor);

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif
