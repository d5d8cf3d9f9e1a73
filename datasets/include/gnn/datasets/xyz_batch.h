#pragma once

#include <gnn/data/batch.h>
#include <gnn/datasets/xyz.h>

namespace gnn {

/// Joins the frames' positions, elements, cells and `pbc`, and the attributes with these `names`,
/// which every frame must have. The rest is left out, since frames often differ in it: a crystal
/// has a stress, and a molecule has none.
Batch batch_of(const std::vector<XyzFrame>& frames, const std::vector<std::string>& names = {});

}  // namespace gnn
