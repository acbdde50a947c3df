#include "merge/ordering.h"

#include "merge/merge_heads.h"
#include "merge/merge_sorted.h"
#include "merge/newest_records.h"
#include "merge/radix_sort.h"

enum { MOST_SORTED_BY_INSERTION = 12 };

typedef int (*record_order)(const void *context, uint32_t a, uint32_t b);

CP_INLINE void insertion_sort(uint32_t *records, size_t count, record_order order,
                              const void *context) {
  for (size_t i = 1; i < count; i++) {
    uint32_t moved = records[i];
    size_t at = i;
    for (; at > 0 && order(context, records[at - 1], moved) > 0; at--)
      records[at] = records[at - 1];
    records[at] = moved;
  }
}

/* Stable, and quick on what is mostly in order. */
static void merge_sort(uint32_t *records, size_t count, record_order order, const void *context,
                       uint32_t *scratch) {
  if (count <= MOST_SORTED_BY_INSERTION) {
    insertion_sort(records, count, order, context);
    return;
  }
  size_t half = count / 2;
  merge_sort(records, half, order, context, scratch);
  merge_sort(records + half, count - half, order, context, scratch);
  if (order(context, records[half - 1], records[half]) <= 0) return;
  memcpy(scratch, records, half * sizeof *records);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool takes_right = right < count && order(context, records[right], scratch[left]) < 0;
    records[to] = takes_right ? records[right++] : scratch[left++];
  }
}

static bool keys_increase(const cp_records *in, const uint64_t *codes, bool is_exact) {
  for (size_t run = 0; run < in->run_count; run++) {
    uint32_t first = in->run_starts[run] + 1;
    uint32_t end = in->run_starts[run + 1];
    /* A code has at most 63 bits, so the sign of a difference tells. */
    uint64_t differences = 0;
    for (size_t i = first; i < end; i++) differences |= codes[i] - codes[i - 1] - 1;
    if (differences >> 63 == 0) continue;
    if (is_exact) return false;
    for (uint32_t i = first; i < end; i++) {
      if (codes[i] <= codes[i - 1] && cp_sort_compare(in->keys, i - 1, i) >= 0) return false;
    }
  }
  return true;
}

static size_t group_equal_codes(const uint64_t *sorted, size_t total, int number_bits,
                                uint32_t *restrict records, uint32_t *restrict starts) {
  uint64_t number_mask = cp_low_bits((size_t)number_bits);
  uint64_t previous = ~sorted[0];
  size_t count = 0;
  for (size_t i = 0; i < total; i++) {
    records[i] = (uint32_t)(sorted[i] & number_mask);
    starts[count] = (uint32_t)i;
    count += (sorted[i] ^ previous) > number_mask;
    previous = sorted[i];
  }
  starts[count] = (uint32_t)total;
  return count;
}

static int order_by_key(const void *keys, uint32_t a, uint32_t b) {
  return cp_sort_compare(*(const cp_sort_columns *)keys, a, b);
}

/* Divides the groups of records whose codes are equal by their whole keys. */
static size_t split_by_key(cp_sort_columns keys, uint32_t *records, uint32_t *starts, size_t count,
                           uint32_t *old_starts, uint32_t *scratch) {
  memcpy(old_starts, starts, (count + 1) * sizeof *starts);
  size_t made = 0;
  for (size_t group = 0; group < count; group++) {
    uint32_t first = old_starts[group];
    uint32_t end = old_starts[group + 1];
    starts[made++] = first;
    uint32_t same = first + 1;
    while (same < end && cp_sort_compare(keys, records[first], records[same]) == 0) same++;
    if (same == end) continue;
    merge_sort(records + first, end - first, order_by_key, &keys, scratch);
    for (uint32_t i = first + 1; i < end; i++) {
      if (cp_sort_compare(keys, records[i - 1], records[i]) != 0) starts[made++] = i;
    }
  }
  starts[made] = old_starts[count];
  return made;
}

typedef struct ages {
  const cp_records *in;
  const uint64_t *codes; /* Of the sequence fields; NULL without any. */
  bool is_exact;
} ages;

CP_INLINE int order_by_age(const void *context, uint32_t a, uint32_t b) {
  const ages *by = context;
  if (by->codes != NULL) {
    if (by->codes[a] != by->codes[b]) return by->codes[a] < by->codes[b] ? -1 : 1;
    int order = by->is_exact ? 0 : cp_sort_compare(by->in->sequence_fields, a, b);
    if (order != 0) return order;
  }
  const int64_t *numbers = by->in->sequence_numbers;
  if (numbers == NULL) return 0;
  if (numbers[a] != numbers[b]) return numbers[a] < numbers[b] ? -1 : 1;
  const uint8_t *kinds = by->in->kinds;
  return kinds == NULL ? 0 : cp_is_retraction(kinds[b]) - cp_is_retraction(kinds[a]);
}

static void sort_by_age(const cp_records *in, uint32_t *records, const uint32_t *starts,
                        size_t count, uint64_t *codes, uint64_t *scratch) {
  ages by = {in, NULL, true};
  if (in->sequence_fields.count > 0) {
    by.codes = codes;
    by.is_exact = cp_sort_codes(in->sequence_fields, 63, codes, scratch);
  } else if (in->sequence_numbers == NULL) {
    return;
  }
  for (size_t group = 0; group < count; group++) {
    size_t size = starts[group + 1] - starts[group];
    if (size <= MOST_SORTED_BY_INSERTION) {
      insertion_sort(records + starts[group], size, order_by_age, &by);
    } else {
      merge_sort(records + starts[group], size, order_by_age, &by, (uint32_t *)scratch);
    }
  }
}

static size_t order_by_codes(const cp_records *in, bool has_sorted_runs, int number_bits,
                             bool is_exact, uint64_t *codes, uint64_t *scratch, uint32_t *records,
                             uint32_t *starts) {
  size_t total = in->run_starts[in->run_count];
  /* With each record's number below its code, all differ and ties keep the runs' order. */
  for (size_t i = 0; i < total; i++) codes[i] = codes[i] << number_bits | i;
  const uint64_t *sorted = has_sorted_runs
                               ? cp_merge_sorted(codes, scratch, in->run_starts, in->run_count)
                               : cp_radix_sort(codes, scratch, total, number_bits);
  size_t count = group_equal_codes(sorted, total, number_bits, records, starts);
  if (is_exact) return count;
  return split_by_key(in->keys, records, starts, count, (uint32_t *)codes, (uint32_t *)scratch);
}

static CP_STATUS make_groups(const cp_records *in, bool has_sorted_runs, cp_memory *memory,
                             cp_groups *out, cpaimon_error *error) {
  size_t total = in->run_starts[in->run_count];
  cpaimon_status status = CPAIMON_OK;
  uint64_t *codes = NULL, *scratch = NULL;
  uint32_t *records, *starts;
  cp_groups groups = {.kinds = in->kinds};
  codes = CP_TRY_ALLOC_OR(done, cp_alloc_array(memory, total, sizeof *codes), error);
  scratch = CP_TRY_ALLOC_OR(done, cp_alloc_array(memory, total, sizeof *scratch), error);
  groups.records = records =
      CP_TRY_ALLOC_OR(done, cp_alloc_array(memory, total, sizeof *records), error);
  groups.starts = starts =
      CP_TRY_ALLOC_OR(done, cp_alloc_array(memory, total + 1, sizeof *starts), error);

  int number_bits = 64 - __builtin_clzll(total);
  bool is_exact = cp_sort_codes(in->keys, 64 - number_bits, codes, scratch);
  groups.is_in_key_order = !has_sorted_runs || keys_increase(in, codes, is_exact);
  if (!groups.is_in_key_order) {
    groups.count = cp_merge_heads(in, records, starts, scratch);
  } else if (has_sorted_runs && is_exact && cp_newest_records_are_cheap(in, codes)) {
    CP_TRY_OR(done, cp_find_newest_records(in, codes, memory, records, &groups.count, error));
    for (size_t i = 0; i <= groups.count; i++) starts[i] = (uint32_t)i;
  } else {
    groups.count =
        order_by_codes(in, has_sorted_runs, number_bits, is_exact, codes, scratch, records, starts);
  }
  if (groups.count < total) sort_by_age(in, records, starts, groups.count, codes, scratch);
  *out = groups;
  groups = (cp_groups){0};

done:
  cp_groups_destroy(&groups);
  cp_free(scratch);
  cp_free(codes);
  return status;
}

cpaimon_status cp_groups_create(const cp_records *in, cp_memory *memory, cp_groups *out,
                                cpaimon_error *error) {
  return make_groups(in, true, memory, out, error);
}

cpaimon_status cp_groups_sort(const cp_records *in, cp_memory *memory, cp_groups *out,
                              cpaimon_error *error) {
  return make_groups(in, false, memory, out, error);
}

int cp_records_compare_age(const cp_records *records, uint32_t a, uint32_t b) {
  int order = cp_sort_compare(records->sequence_fields, a, b);
  return order != 0 ? order : order_by_age(&(ages){records}, a, b);
}

void cp_groups_destroy(cp_groups *groups) {
  cp_free((void *)groups->starts);
  cp_free((void *)groups->records);
  cp_free((void *)groups->was_several);
  *groups = (cp_groups){0};
}

cpaimon_status cp_groups_keep_lowest_level(cp_groups *groups, const int32_t *levels,
                                           bool merges_lone, cp_memory *memory,
                                           cpaimon_error *error) {
  uint8_t *was_several = CP_TRY_ALLOC(cp_alloc(memory, groups->count), error);
  uint32_t *starts = (uint32_t *)groups->starts;
  uint32_t *records = (uint32_t *)groups->records;
  uint32_t kept = 0;
  for (size_t group = 0; group < groups->count; group++) {
    uint32_t first = starts[group];
    uint32_t end = starts[group + 1];
    uint32_t lowest = end;
    int32_t lowest_level = INT32_MAX;
    for (uint32_t i = first; i < end; i++) {
      int32_t level = levels[records[i]];
      if (level <= 0 || level >= lowest_level) continue;
      lowest = i;
      lowest_level = level;
    }
    starts[group] = kept;
    for (uint32_t i = first; i < end; i++) {
      if (i == lowest || levels[records[i]] <= 0 || lowest == end) records[kept++] = records[i];
    }
    was_several[group] = (end - first > 1 || merges_lone) && kept - starts[group] == 1;
  }
  starts[groups->count] = kept;
  groups->was_several = was_several;
  return CPAIMON_OK;
}
