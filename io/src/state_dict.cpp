#include "io/src/state_dict.h"

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/input.h"

namespace gnn {

using namespace detail;

StateDict read_state_dict(const std::filesystem::path& path, DType widest) try {
  GNN_CHECK(is_floating(widest), "read_state_dict", "needs a floating type, got {}",
            to_string(widest));
  const std::string start = file_start(path);
  // First, since the length that precedes the brace can look like any magic number.
  if (start.size() > 8 && start[7] == 0 && start[8] == '{') return read_safetensors(path, widest);
  if (start.starts_with(kZipMagic)) return read_torch_zip(path, widest);
  GNN_CHECK(!start.starts_with('\x80'), path.string(),
            "is a bare pickle, as PyTorch wrote before 1.6; load it in Python and {}",
            kHowToSaveWeights);
  GNN_CHECK(!start.starts_with(kHdf5Magic), path.string(),
            "is an HDF5 file; read a checkpoint with load_weights, or with --checkpoint");
  fail(path.string(), "is neither a safetensors file nor one from torch.save: it starts with {}",
       excerpt(start));
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(path);
}

}  // namespace gnn
