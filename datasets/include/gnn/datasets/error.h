#pragma once

#include <gnn/base/error.h>

namespace gnn {

/// A dataset's files are absent and could not be fetched. The message says where to put them.
/// Files that are present but damaged give a plain Error.
class DatasetUnavailable : public Error {
 public:
  using Error::Error;
};

}  // namespace gnn
