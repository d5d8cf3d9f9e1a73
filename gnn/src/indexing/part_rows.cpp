#include "gnn/internal/indexing/part_rows.h"

#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>

#include "gnn/internal/backend/dispatch.h"
#include "gnn/internal/indexing/gather.h"
#include "gnn/internal/indexing/id_map.h"
#include "gnn/internal/ops/copy.h"
#include "gnn/src/indexing/put_rows_kernel.h"

namespace gnn::detail {
namespace {

/// Some rows of a part, and where they are among its local ones.
struct RowSelection {
  RowSetPtr rows;
  Tensor index;
};

Tensor selected_rows(const Tensor& x, const RowSet& rows, const RowSelection& selection) {
  return make_part(selection.rows, gather(rows_in("operator[]", x, rows), selection.index));
}

RowSelection selection_by_ids(const RowSet& rows, const Tensor& index) {
  const IdMap own(ids_in(rows.ids()));
  std::vector<int64_t> places, positions;
  for (int64_t place = 0; const int64_t id : index.to_vector<int64_t>()) {
    GNN_CHECK(id >= 0 && id < rows.total(), "gather", "index {} at position {} is outside [0, {})",
              id, place, rows.total());
    if (const int32_t position = own.find(id); position != IdMap::kAbsent) {
      places.push_back(place);
      positions.push_back(position);
    }
    ++place;
  }
  return {RowSet::of_places("gather", "the rows that the index picks on each rank", tensor(places)),
          freeze(tensor(positions).to(index.device()))};
}

}  // namespace

RowSetPtr joined_rows(const RowSetPtr& first, const RowSetPtr& second) {
  return first->derived.get<RowSet>(fmt::format("before {}", second->fingerprint()), {}, [&] {
    const Tensor& before = first->ids();
    return RowSet(cat({before, second->ids() + first->total()}));
  });
}

Tensor gather_on_parts(const Tensor& x, const Tensor& index) {
  require_index("gather", index);
  GNN_CHECK(index.dim() == 1, "gather", "the index must be a vector, got {}", describe(index));
  if (!is_part(index)) {
    const RowSet& rows = *rows_of(x);
    return selected_rows(
        x, rows, *derived_from<RowSelection>(index, fmt::format("in {}", rows.fingerprint()), [&] {
          return selection_by_ids(rows, index);
        }));
  }
  if (const PartStorage& part = PartStorage::of(index); part.index)
    return make_part(part.rows, part.index->gather(x));
  require_plain("gather", x);
  return by_rows(index, [&](const Tensor& own) { return gather(x, own); });
}

Tensor select_on_parts(const Tensor& x, const Tensor& mask) {
  const RowSetPtr rows = rows_of(is_part(mask) ? mask : x);
  const auto selection = derived_from<RowSelection>(
      local_rows(mask), fmt::format("among {}", rows->fingerprint()), [&] {
        const Tensor index = freeze(mask_to_index(rows_in("operator[]", mask, *rows)));
        return RowSelection{
            std::make_shared<const RowSet>(take_rows(rows->ids(), index.to(Device::cpu()))), index};
      });
  return selected_rows(x, *rows, *selection);
}

void put_rows(const Tensor& out, const Tensor& index, const Tensor& rows, bool adds) {
  if (rows.numel() == 0) return;
  const Tensor values = contiguous(rows, out.dtype());
  run(out.device(),
      PutRowsKernel{address(values), address<int64_t>(index), address(out), out.dtype(),
                    index.numel(), row_width(out.shape()), adds},
      rows_read(out, index.numel()));
}

}  // namespace gnn::detail
