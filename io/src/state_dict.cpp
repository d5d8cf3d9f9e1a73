#include "io/src/state_dict.h"

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/input.h"

namespace gnn {

using namespace detail;

namespace {

StateDict read_tensor_file(std::string_view op, const std::filesystem::path& path, DType widest,
                           TorchTensors which) try {
  GNN_CHECK(is_floating(widest), op, "needs a floating type, got {}", to_string(widest));
  const std::string start = file_start(path);
  // First, since the length that precedes the brace can look like any magic number.
  if (start.size() > 8 && start[7] == 0 && start[8] == '{') return read_safetensors(path, widest);
  if (start.starts_with(kZipMagic)) return read_torch_zip(path, widest, which);
  if (start.starts_with('\x80')) return read_torch_legacy(path, widest, which);
  GNN_CHECK(!start.starts_with(kHdf5Magic), path.string(),
            "is an HDF5 file; read a checkpoint with load_weights, or with --checkpoint");
  fail(path.string(), "is neither a safetensors file nor one from torch.save: it starts with {}",
       excerpt(start));
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(path);
}

}  // namespace

StateDict read_state_dict(const std::filesystem::path& path, DType widest) {
  return read_tensor_file("read_state_dict", path, widest, TorchTensors::Weights);
}

StateDict read_all_tensors(const std::filesystem::path& path, DType widest) {
  return read_tensor_file("read_all_tensors", path, widest, TorchTensors::All);
}

}  // namespace gnn
