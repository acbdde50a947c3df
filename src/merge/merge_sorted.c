#include "merge/merge_sorted.h"

#include <stdbool.h>

#include "base/bytes.h"
#include "base/status.h"

/* From this ratio of lengths on, stretches of the longer run are found and copied whole. */
enum { GALLOP_RATIO = 16 };

typedef struct run {
  const uint64_t *first;
  const uint64_t *end;
} run;

static size_t length_of(run values) { return (size_t)(values.end - values.first); }

static size_t count_below(run values, uint64_t bound) {
  size_t length = length_of(values);
  size_t low = 0;
  size_t high = 1;
  for (; high < length && values.first[high] < bound; high *= 2) low = high;
  high = CP_MIN(high, length);
  while (low < high) {
    size_t middle = (low + high) / 2;
    bool is_below = values.first[middle] < bound;
    low = is_below ? middle + 1 : low;
    high = is_below ? high : middle;
  }
  return low;
}

static void gallop(run shorter, run longer, uint64_t *out) {
  for (; shorter.first != shorter.end; shorter.first++) {
    size_t stretch = count_below(longer, *shorter.first);
    cp_copy(out, longer.first, stretch * sizeof *out);
    longer.first += stretch;
    out += stretch;
    *out++ = *shorter.first;
  }
  cp_copy(out, longer.first, length_of(longer) * sizeof *out);
}

/* Hidden from the compiler, which would otherwise branch on it, and guess wrong half the time. */
CP_INLINE size_t is_less(uint64_t a, uint64_t b) {
  size_t result = a < b;
  __asm__("" : "+r"(result));
  return result;
}

/* From both ends at once and without branches: two chains of dependent loads overlap. No end can
 * be passed in as many steps as the shorter run has values. */
static void merge_two(run a, run b, uint64_t *front) {
  uint64_t *back = front + length_of(a) + length_of(b);
  for (;;) {
    size_t steps = CP_MIN(length_of(a), length_of(b));
    if (CP_MAX(length_of(a), length_of(b)) >= steps * GALLOP_RATIO) break;
    for (; steps > 0; steps--) {
      uint64_t x = *a.first;
      uint64_t y = *b.first;
      size_t a_is_less = is_less(x, y);
      *front++ = CP_MIN(x, y);
      a.first += a_is_less;
      b.first += a_is_less ^ 1;
      x = a.end[-1];
      y = b.end[-1];
      size_t b_is_more = is_less(x, y);
      *--back = CP_MAX(x, y);
      b.end -= b_is_more;
      a.end -= b_is_more ^ 1;
    }
  }
  bool a_is_shorter = length_of(a) < length_of(b);
  gallop(a_is_shorter ? a : b, a_is_shorter ? b : a, front);
}

/* Halves by values and not by runs, so that a long run is passed over only once. */
static size_t choose_middle(const uint32_t *starts, size_t run_count) {
  uint32_t half = starts[0] + (starts[run_count] - starts[0]) / 2;
  size_t middle = 1;
  while (middle + 1 < run_count && starts[middle] / 2 + starts[middle + 1] / 2 < half) middle++;
  return middle;
}

/* Sorts the runs' span of `values` into the same span of `target`, which is one of the two. */
static void merge_into(uint64_t *values, uint64_t *scratch, const uint32_t *starts,
                       size_t run_count, uint64_t *target) {
  size_t first = starts[0];
  if (run_count == 1) {
    if (target != values)
      cp_copy(target + first, values + first, (starts[1] - first) * sizeof *values);
    return;
  }
  uint64_t *source = target == values ? scratch : values;
  size_t middle = choose_middle(starts, run_count);
  merge_into(values, scratch, starts, middle, source);
  merge_into(values, scratch, starts + middle, run_count - middle, source);
  merge_two((run){source + first, source + starts[middle]},
            (run){source + starts[middle], source + starts[run_count]}, target + first);
}

uint64_t *cp_merge_sorted(uint64_t *values, uint64_t *scratch, const uint32_t *starts,
                          size_t run_count) {
  uint64_t *target = run_count == 1 ? values : scratch;
  merge_into(values, scratch, starts, run_count, target);
  return target;
}
