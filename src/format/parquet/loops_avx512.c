#include <immintrin.h>

#include "format/parquet/loops_shared.h"

static inline uint64_t deposit_bits(uint64_t value, uint64_t mask) {
  return _pdep_u64(value, mask);
}

static inline uint64_t levels_at_least(const uint32_t *levels, uint32_t threshold) {
  __m512i least = _mm512_set1_epi32((int)threshold);
  uint64_t word = 0;
  for (size_t i = 0; i < 64; i += 16) {
    word |= (uint64_t)_mm512_cmpge_epu32_mask(_mm512_loadu_si512(levels + i), least) << i;
  }
  return word;
}

static inline void copy_piece(uint8_t *to, const uint8_t *from, size_t size) {
  if (size == 16) memcpy(to, from, 16);
  if (size == 32) _mm256_storeu_si256((void *)to, _mm256_loadu_si256((const void *)from));
  if (size == 64) _mm512_storeu_si512(to, _mm512_loadu_si512(from));
}

/* Offsets never fall, so a running maximum carries each over the nulls that follow it. */
static void spread_offsets_by_maximum(int32_t *to, const int32_t *ends, const uint64_t *validity,
                                      size_t count) {
  for (size_t i = 0; i < count; i += 16) {
    __mmask16 present = (__mmask16)(validity[i / 64] >> (i % 64));
    __m512i before = _mm512_set1_epi32(ends[-1]);
    __m512i offsets = _mm512_mask_expand_epi32(before, present, _mm512_loadu_si512(ends));
    offsets = _mm512_max_epi32(offsets, _mm512_alignr_epi32(offsets, before, 15));
    offsets = _mm512_max_epi32(offsets, _mm512_alignr_epi32(offsets, before, 14));
    offsets = _mm512_max_epi32(offsets, _mm512_alignr_epi32(offsets, before, 12));
    offsets = _mm512_max_epi32(offsets, _mm512_alignr_epi32(offsets, before, 8));
    _mm512_storeu_si512(to + i + 1, offsets);
    ends += count_bits(present);
  }
}

const cp_pq_loops cp_pq_avx512_loops = {CP_PQ_SHARED_LOOPS,
                                        .spread_offsets = spread_offsets_by_maximum};
