#include "datasets/src/partition/spill.h"

#include <fstream>

#include "gnn/internal/indexing/gather.h"
#include "io/internal/input.h"

namespace gnn::detail {

Spill::Spill(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  GNN_CHECK(std::filesystem::create_directory(folder_, error), folder_.string(),
            "cannot be made: {}", error ? error.message() : "another run is using it");
}

Spill::~Spill() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::filesystem::path Spill::file_of(const std::string& name, int64_t pile) const {
  return folder_ / fmt::format("{}-{}", forms_.at(name).number, pile);
}

void Spill::append(const std::string& name, int64_t pile, const Tensor& rows) {
  forms_.try_emplace(name, Form{forms_.size(), rows.shape(), rows.dtype()});
  if (rows.numel() == 0) return;
  const Tensor stored = rows.contiguous();
  std::ofstream file(file_of(name, pile), std::ios::binary | std::ios::app);
  file.write(address<char>(stored), stored.numel() * size_of(stored.dtype()));
  file.close();
  GNN_CHECK(file.good(), file_of(name, pile).string(), "cannot be written: {}",
            std::generic_category().message(errno));
}

void Spill::deal(const std::string& name, const ByPart& piles, const Tensor& rows) {
  for (int64_t pile = 0; pile + 1 < std::ssize(piles.starts); ++pile)
    append(name, pile, take_rows(rows, piles.of(pile)));
}

Tensor Spill::read(const std::string& name, int64_t pile) const {
  const Form& form = forms_.at(name);
  const std::filesystem::path path = file_of(name, pile);
  if (!std::filesystem::exists(path)) return empty(with_rows(form.shape, 0), form.dtype);
  const InputPtr file = open_file(path);
  const auto row_bytes = static_cast<int64_t>(row_width(form.shape) * size_of(form.dtype));
  const int64_t count = static_cast<int64_t>(file->bytes_left()) / row_bytes;
  Tensor rows = empty(with_rows(form.shape, count), form.dtype);
  file->read(address<char>(rows), count * row_bytes);
  return rows;
}

Tensor Spill::take(const std::string& name, int64_t pile) {
  Tensor rows = read(name, pile);
  drop(name, pile);
  return rows;
}

void Spill::drop(const std::string& name, int64_t pile) {
  std::error_code ignored;
  std::filesystem::remove(file_of(name, pile), ignored);
}

}  // namespace gnn::detail
