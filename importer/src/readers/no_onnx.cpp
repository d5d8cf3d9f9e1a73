#include "gnn/internal/base/check.h"
#include "importer/src/readers/readers.h"

namespace gnn::importer {

OpGraph read_onnx(const std::filesystem::path& path) {
  detail::fail(path.string(),
               "is an ONNX model, and this gnn was built without ONNX; install libonnx-dev and "
               "libprotobuf-dev, and build it again");
}

}  // namespace gnn::importer
