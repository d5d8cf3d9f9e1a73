#pragma once

#include <gnn/core/tensor.h>

// Debian builds the library with these.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>

namespace gnn::importer {

/// The name of one of ONNX's element types, which is to_string()'s for those that gnn has.
std::string onnx_type_name(int64_t code);

/// The tensors of an ONNX model, whose elements may lie in other files of its folder.
class OnnxTensors {
 public:
  explicit OnnxTensors(std::filesystem::path model) : model_(std::move(model)) {}

  Tensor read(const onnx::TensorProto& proto);

 private:
  std::string external_bytes(const onnx::TensorProto& proto, uint64_t count);

  std::filesystem::path model_;
  /// Tensors that overlap would give out a file's bytes many times.
  std::map<std::filesystem::path, uint64_t> bytes_read_;
};

}  // namespace gnn::importer
