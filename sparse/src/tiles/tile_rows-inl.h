// The instructions that work along a tile's rows on the CPU. Highway includes this file once for
// each instruction set, so its guard toggles.
#if defined(GNN_TILE_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef GNN_TILE_ROWS_INL_H
#undef GNN_TILE_ROWS_INL_H
#else
#define GNN_TILE_ROWS_INL_H
#endif

#include <algorithm>

#include "gnn/internal/backend/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gnn::detail::HWY_NAMESPACE {

/// Calls body(tag, i) on vectors that cover `count` elements, and no more.
template <class T, class Count, class Body>
HWY_INLINE void for_each_vector(Count count, const Body& body) {
  const hn::ScalableTag<T> whole;
  const hn::CappedTag<T, 4> few;
  constexpr int kWhole = hn::MaxLanes(whole), kFew = hn::MaxLanes(few);
  int i = 0;
  for (; i + kWhole <= count; i += kWhole) body(whole, i);
  for (; kFew < kWhole && i + kFew <= count; i += kFew) body(few, i);
  for (; i < count; ++i) body(hn::CappedTag<T, 1>(), i);
}

/// Calls body(count), with a constant for the short rows in which a loop's tests would cost as much
/// as its work.
template <class T, class Body>
HWY_INLINE void with_row_length(int count, const Body& body) {
  if constexpr (std::is_same_v<T, float> && HWY_MAX_BYTES >= 32) {
    if (count == 32) return body(std::integral_constant<int, 32>());
    if (count == 64) return body(std::integral_constant<int, 64>());
  }
  body(count);
}

/// The sum of term(tag, i) over `count` elements.
template <class T, class Count, class Term>
HWY_INLINE T total_of(Count count, const Term& term) {
  const hn::ScalableTag<T> whole;
  constexpr int kWhole = hn::MaxLanes(whole);
  T total = 0;
  int i = 0;
  if (count >= kWhole) {
    auto sums = term(whole, 0);
    for (i = kWhole; i + kWhole <= count; i += kWhole) sums += term(whole, i);
    total = hn::GetLane(hn::SumOfLanes(whole, sums));
  }
  for (; i < count; ++i) total += hn::GetLane(term(hn::CappedTag<T, 1>(), i));
  return total;
}

/// Calls body(read), where read(tag, i) gives a[i], times b[i] unless that is null.
template <class T, class Body>
HWY_INLINE void with_terms(const T* a, const T* b, const Body& body) {
  if (b == nullptr) return body([a](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, a + i); });
  body([a, b](auto d, int64_t i) HWY_ATTR { return hn::LoadU(d, a + i) * hn::LoadU(d, b + i); });
}

/// to[i] = the sum over `rows` rows of `width`, or += that.
template <class T, class Width, class Read>
HWY_INLINE void sum_down(const Read& read, int64_t first, int rows, Width width, T* to, bool adds) {
  for_each_vector<T>(width, [&](auto d, int i) HWY_ATTR {
    auto total = read(d, first + i);
    for (int row = 1; row < rows; ++row) total += read(d, first + row * width + i);
    hn::StoreU(adds ? total + hn::LoadU(d, to + i) : total, d, to + i);
  });
}

/// From [outer, count, inner] to [outer, inner].
template <class T>
void sum_runs(const T* a, const T* b, int64_t outer, int count, int inner, T* out) {
  with_terms(a, b, [&](const auto& read) HWY_ATTR {
    if (inner > 1) {
      for (int64_t i = 0; i < outer; ++i)
        sum_down(read, i * count * inner, count, inner, out + i * inner, false);
      return;
    }
    with_row_length<T>(count, [&](auto length) HWY_ATTR {
      for (int64_t i = 0; i < outer; ++i)
        out[i] =
            total_of<T>(length, [&](auto d, int j) HWY_ATTR { return read(d, i * length + j); });
    });
  });
}

/// From [outer, inner] to [outer, count, inner], times `factors` unless that is null.
template <class T>
void repeat_runs(const T* x, const T* factors, int64_t outer, int count, int inner, T* out) {
  const auto put = [factors, out](auto d, auto values, int64_t i) HWY_ATTR {
    hn::StoreU(factors != nullptr ? values * hn::LoadU(d, factors + i) : values, d, out + i);
  };
  if (inner == 1) {
    return with_row_length<T>(count, [&](auto length) HWY_ATTR {
      for (int64_t i = 0; i < outer; ++i) {
        const T value = x[i];
        for_each_vector<T>(
            length, [&](auto d, int j) HWY_ATTR { put(d, hn::Set(d, value), i * length + j); });
      }
    });
  }
  for (int64_t i = 0, place = 0; i < outer; ++i, x += inner) {
    for (int copy = 0; copy < count; ++copy, place += inner)
      for_each_vector<T>(inner,
                         [&](auto d, int j) HWY_ATTR { put(d, hn::LoadU(d, x + j), place + j); });
  }
}

template <class T>
void center_runs(const T* x, int64_t outer, int count, T* out) {
  with_row_length<T>(count, [&](auto length) HWY_ATTR {
    for (int64_t i = 0; i < outer; ++i) {
      const auto read = [row = x + i * length](auto d, int j)
                            HWY_ATTR { return hn::LoadU(d, row + j); };
      const T mean = total_of<T>(length, read) / static_cast<T>(static_cast<int>(length));
      for_each_vector<T>(length, [&](auto d, int j) HWY_ATTR {
        hn::StoreU(read(d, j) - hn::Set(d, mean), d, out + i * length + j);
      });
    }
  });
}

template <class T>
void copy_windows(const T* x, int64_t outer, int inner, int count, int shift, T* out) {
  const int begin = std::clamp(-shift, 0, count), end = std::clamp(inner - shift, begin, count);
  if (end - begin < count) std::fill_n(out, outer * count, T(0));
  for (int64_t i = 0; i < outer; ++i) {
    for_each_vector<T>(end - begin, [&](auto d, int j) HWY_ATTR {
      hn::StoreU(hn::LoadU(d, x + i * inner + shift + begin + j), d, out + i * count + begin + j);
    });
  }
}

}  // namespace gnn::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
