#include "query/diff/changed_buckets.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/containers/interner.h"
#include "scan/plan/plan_layout.h"
#include "scan/prune/placement.h"

static void begin_bucket(cp_changed_buckets *buckets) {
  cp_changed_bucket *begun = &buckets->items[buckets->count];
  for (int side = 0; side < CP_END_COUNT; side++) {
    cp_split_span last = {buckets->splits[side], 0};
    if (buckets->count > 0) last = begun[-1].sides[side];
    begun->sides[side] = (cp_split_span){last.items + last.count, 0};
  }
  buckets->count++;
}

static void add_split(cp_changed_buckets *buckets, int side, const cp_split *split) {
  cp_split_span *span = &buckets->items[buckets->count - 1].sides[side];
  buckets->splits[side][span->items - buckets->splits[side] + span->count++] = split;
}

static void list_comparison(const cp_differences_request *request, cp_changed_buckets *out) {
  cp_split_view last = {0};
  for (size_t i = 0; i < cp_plan_split_count(request->plan); i++) {
    const cp_split *split = cp_plan_split(request->plan, i);
    cp_split_view view = cp_split_describe(split);
    if (i == 0 || view.bucket != last.bucket || !cp_bytes_equal(view.partition, last.partition)) {
      begin_bucket(out);
    }
    add_split(out, (view.change == CP_CHANGE_REMOVED) != request->is_reversed ? CP_FROM : CP_TO,
              split);
    last = view;
  }
}

/* Text that is the same only for splits that give the same rows. */
static CP_STATUS describe_split(const cp_split *split, cp_buffer *out, cpaimon_error *error) {
  cp_split_view view = cp_split_describe(split);
  const char *branch = cp_split_plan(split)->branch;
  cp_buffer_truncate(out, 0);
  cp_buffer_format(out, "%s/%d/%zu/", branch != NULL ? branch : "", view.kind, view.partition.size);
  cp_buffer_append(out, view.partition.data, view.partition.size);
  for (size_t i = 0; i < view.file_count; i++) {
    cp_data_file file = cp_split_file(split, i);
    cp_split_file_location(split, i, NULL, out);
    cp_buffer_format(out, "/%d/%" PRId64 "\n", (int)file.level, file.first_row_id);
    if (file.deletions == NULL) continue;
    cp_buffer_format(out, "%s/%" PRId64 "\n", file.deletions->location, file.deletions->offset);
  }
  return cp_buffer_check(out, error);
}

static CP_STATUS add_unshared(const cp_plan *own, const cp_plan *other, int side,
                              cp_changed_buckets *out, cpaimon_error *error) {
  cpaimon_status status = CPAIMON_OK;
  cp_interner shared = {0};
  cp_buffer text = {0};
  size_t number;
  for (size_t i = 0; i < cp_plan_split_count(other); i++) {
    CP_TRY_OR(done, describe_split(cp_plan_split(other, i), &text, error));
    CP_TRY_OR(done, cp_interner_add(&shared, cp_buffer_bytes(&text), &number, error));
  }
  for (size_t i = 0; i < cp_plan_split_count(own); i++) {
    CP_TRY_OR(done, describe_split(cp_plan_split(own, i), &text, error));
    if (cp_interner_find(&shared, cp_buffer_bytes(&text), &number)) continue;
    if (out->count == 0) begin_bucket(out);
    add_split(out, side, cp_plan_split(own, i));
  }

done:
  cp_buffer_destroy(&text);
  cp_interner_destroy(&shared);
  return status;
}

cpaimon_status cp_changed_buckets_list(const cp_differences_request *request,
                                       cp_changed_buckets *out, cpaimon_error *error) {
  size_t most = cp_plan_split_count(request->plan) + 1;
  if (request->before != NULL) most += cp_plan_split_count(request->before);
  out->items = CP_TRY_ALLOC(calloc(most, sizeof *out->items), error);
  for (int side = 0; side < CP_END_COUNT; side++) {
    out->splits[side] = CP_TRY_ALLOC((const cp_split **)calloc(most, sizeof(cp_split *)), error);
  }
  if (request->before == NULL) {
    list_comparison(request, out);
    return CPAIMON_OK;
  }
  /* A partition may have gone from one branch to another, so all counts as one bucket. */
  int side = request->is_reversed ? CP_FROM : CP_TO;
  CP_TRY(add_unshared(request->plan, request->before, side, out, error));
  return add_unshared(request->before, request->plan, 1 - side, out, error);
}

void cp_changed_buckets_destroy(cp_changed_buckets *buckets) {
  for (int side = 0; side < CP_END_COUNT; side++) free((void *)buckets->splits[side]);
  free(buckets->items);
}

/* `*total` is the number of buckets of the files so far, or 0. */
static bool is_placed_by_hash(const cp_bucketing *bucketing, const cp_split *split, int64_t *total,
                              cp_buffer *scratch) {
  for (size_t i = 0; i < split->file_count; i++) {
    cp_manifest_entry entry = {0};
    cp_file_record_unpack(split->files[i], &entry);
    entry.bucket = split->bucket;
    if (*total == 0) *total = entry.total_buckets;
    if (*total <= 0 || entry.total_buckets != *total ||
        cp_entry_is_misplaced(bucketing, CP_PLACEMENT_BY_KEYS, &entry, scratch)) {
      return false;
    }
  }
  return true;
}

cpaimon_status cp_keys_stay_in_buckets(const cp_comparer_input *input, bool *out,
                                       cpaimon_error *error) {
  *out = input->bucket_count == 1;
  if (*out) return CPAIMON_OK;
  cp_arena arena = {0};
  cp_buffer scratch = {0};
  cp_bucketing bucketing = {0};
  cpaimon_status status =
      cp_bucketing_create(&arena, input->scan->result->schema, &bucketing, error);
  *out = status == CPAIMON_OK && bucketing.key != NULL && bucketing.has_key_bounds;
  int64_t total = 0;
  for (const cp_split_span *side = input->sides; side < input->sides + CP_END_COUNT; side++) {
    for (size_t i = 0; *out && i < side->count; i++) {
      *out = is_placed_by_hash(&bucketing, side->items[i], &total, &scratch);
    }
  }
  cp_buffer_destroy(&scratch);
  cp_arena_destroy(&arena);
  return status;
}
