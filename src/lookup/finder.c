#include "lookup/finder.h"

#include <math.h>
#include <stdlib.h>

#include "base/containers/array.h"
#include "column/vector/copy.h"
#include "lookup/key_bytes.h"
#include "lookup/record_blocks.h"
#include "scan/prune/buckets.h"

void cp_finder_destroy(cp_finder *finder) {
  cp_vector_destroy(&finder->records);
  cp_vector_destroy(&finder->merged);
  cp_buffer_destroy(&finder->key);
  cp_buffer_destroy(&finder->scratch);
  free(finder->positions.items);
  free((void *)finder->files.items);
  free(finder->order);
  cp_arena_destroy(&finder->arena);
  cp_lookup_view_release(finder->view);
  *finder = (cp_finder){0};
}

/* A sequence field may be there twice: to order by, and as it is shown. */
static int32_t place_in_record(const cp_lookup_view *view, const cp_field *field) {
  int32_t at = 0;
  while (view->record->children[at].id != field->id ||
         view->record->children[at].type != field->type)
    at++;
  return at;
}

static CP_STATUS prepare(cp_finder *finder, cpaimon_error *error) {
  const cp_lookup_view *view = finder->view;
  const cp_read_spec *spec = &view->context.spec;
  const cp_type *values = view->merge.values, *merged = view->merge.merged;
  cp_arena *arena = &finder->arena;
  CP_TRY(cp_vector_init(&finder->records, view->record, NULL, error));
  CP_TRY(cp_vector_init(&finder->merged, merged, NULL, error));
  finder->bucket_key = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_value, view->bucket_key.count), error);
  finder->sources = CP_TRY_ALLOC(CP_ARENA_NEW(arena, int32_t, values->child_count), error);
  finder->outputs = CP_TRY_ALLOC(CP_ARENA_NEW(arena, int32_t, spec->output->child_count), error);
  finder->control =
      CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_vector *, view->merge.control->child_count), error);
  for (size_t i = 0; i < values->child_count; i++) {
    finder->sources[i] = place_in_record(view, &values->children[i]);
    if (i >= merged->child_count)
      finder->control[i - merged->child_count] = &finder->records.children[finder->sources[i]];
  }
  for (size_t i = 0; i < spec->output->child_count; i++) {
    const cp_field *top =
        spec->projection != NULL ? spec->projection[i].path[0] : &spec->output->children[i];
    finder->outputs[i] = cp_type_find_id(merged, top->id);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_finder_set_view(cp_finder *finder, cp_lookup_view *view, cpaimon_error *error) {
  cp_finder_destroy(finder);
  finder->view = view;
  cpaimon_status status = view->plan != NULL ? prepare(finder, error) : CPAIMON_OK;
  if (status != CPAIMON_OK) cp_finder_destroy(finder);
  return status;
}

/* Files order such a column by the milliseconds that a read drops. */
static bool is_whole_seconds(const cp_type *type) {
  return cp_type_is_timestamp(type) && type->precision == 0;
}

cp_finder_reach cp_finder_reach_of(const cp_finder *finder, const cp_value *key) {
  const cp_lookup_view *view = finder->view;
  if (view->plan == NULL) return CP_FINDS_NEVER;
  cp_finder_reach reach = CP_FINDS_ALWAYS;
  for (size_t i = 0; i < view->key->child_count; i++) {
    const cp_type *type = view->key->children[i].type;
    if (key[i].is_null || cp_has_known_hash(type, &key[i], view->bucketing.is_orc)) continue;
    /* What ORC has altered may lie outside the range of keys that the manifest gives its file. */
    if (view->bucketing.is_orc) return CP_FINDS_NEVER;
    if (is_whole_seconds(type) &&
        (key[i].integer > INT64_MAX / 1000 || key[i].integer < INT64_MIN / 1000))
      return CP_FINDS_NEVER;
    reach = CP_FINDS_EXACT_MATCH;
  }
  return reach;
}

typedef struct search {
  cp_finder *finder;
  cp_file_search file;
  cp_sought_key key;
  const cp_value *values; /* Of the primary key. */
} search;

/* Drops the last of the records unless it has the key. */
static CP_STATUS keep_if_sought(const search *self, cpaimon_error *error) {
  cp_finder *finder = self->finder;
  size_t record = finder->records.length - 1;
  cp_buffer_truncate(&finder->scratch, 0);
  cp_key_bytes_add_row(&finder->scratch, finder->records.children, finder->view->merge.key_count,
                       record);
  CP_TRY(cp_buffer_check(&finder->scratch, error));
  if (!cp_bytes_equal(cp_buffer_bytes(&finder->scratch), self->key.bytes)) {
    cp_vector_truncate(&finder->records, record);
    return CPAIMON_OK;
  }
  CP_TRY(CP_LIST_MAKE_ROOM(&finder->files, error));
  finder->files.items[finder->files.count++] = self->file.file;
  return CPAIMON_OK;
}

static CP_STATUS add_matches(void *context, cp_vector *batch, cpaimon_error *error) {
  const search *self = context;
  for (size_t row = 0; row < batch->length; row++) {
    CP_TRY(cp_vector_append_range(&self->finder->records, batch, row, 1, error));
    CP_TRY(keep_if_sought(self, error));
  }
  return CPAIMON_OK;
}

static CP_STATUS search_file(search *self, cpaimon_error *error) {
  cp_finder *finder = self->finder;
  bool is_first;
  CP_TRY(cp_lookup_is_first_ask(&self->file, &is_first, error));
  if (is_first) return cp_lookup_read_key(&self->file, self->values, add_matches, self, error);
  CP_TRY(cp_lookup_find_positions(&self->file, self->key, &finder->positions, error));
  for (size_t i = 0; i < finder->positions.count; i++) {
    bool is_live;
    CP_TRY(cp_lookup_is_live(&self->file, finder->positions.items[i], &is_live, error));
    if (!is_live) continue;
    CP_TRY(
        cp_lookup_append_record(&self->file, finder->positions.items[i], &finder->records, error));
    CP_TRY(keep_if_sought(self, error));
  }
  return CPAIMON_OK;
}

/* NULL if the key lies in the range of none. */
static const cp_lookup_file *file_of_key(const cp_lookup_run *run, cp_bytes key) {
  size_t low = 0, high = run->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (cp_bytes_compare(run->files[middle].max_key, key) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < run->count && cp_bytes_compare(run->files[low].min_key, key) <= 0 ? &run->files[low]
                                                                                 : NULL;
}

/* Whether the records so far decide the row, whatever this run and the later ones have. */
static bool is_decided(const cp_finder *finder, const cp_lookup_run *run) {
  const cp_lookup_view *view = finder->view;
  if (finder->files.count == 0) return false;
  if (!finder->files.items[0]->is_merged) return true;
  const int64_t *numbers = finder->records.children[cp_record_sequence_at(view)].values;
  return view->merge.aggregator == NULL && view->merge.sequence_count == 0 &&
         cp_deduplication_needs_only_newest(view->merge.deduplication) &&
         numbers[0] > run->max_sequence;
}

static CP_STATUS search_bucket(search *self, cp_lookup_bucket *bucket, cp_vector *out,
                               cpaimon_error *error) {
  cp_finder *finder = self->finder;
  const cp_lookup_runs *runs;
  CP_TRY(cp_lookup_bucket_runs(finder->view, bucket, &runs, error));
  cp_vector_clear(&finder->records);
  finder->files.count = 0;
  for (const cp_lookup_run *run = runs->items;
       run < runs->items + runs->count && !is_decided(finder, run); run++) {
    self->file.file = file_of_key(run, self->key.bytes);
    if (self->file.file != NULL) CP_TRY(search_file(self, error));
  }
  return finder->files.count > 0 ? cp_finder_merge(finder, out, error) : CPAIMON_OK;
}

static CP_STATUS encode(const cp_lookup_view *view, const cp_value *key, cp_field_positions columns,
                        int64_t ticks_per_second, cp_buffer *out, cpaimon_error *error) {
  cp_buffer_truncate(out, 0);
  for (size_t i = 0; i < columns.count; i++) {
    const cp_type *type = view->key->children[columns.items[i]].type;
    cp_value value = key[columns.items[i]];
    if (!value.is_null && is_whole_seconds(type)) value.integer *= ticks_per_second;
    cp_key_bytes_add(out, type, &value);
  }
  return cp_buffer_check(out, error);
}

/* False if any bucket may have the key. */
static bool hash_bucket_key(cp_finder *finder, const cp_value *key, int64_t *out) {
  const cp_lookup_view *view = finder->view;
  if (view->bucketing.key == NULL) return false;
  for (size_t i = 0; i < view->bucket_key.count; i++) {
    const cp_value *value = &key[view->bucket_key.items[i]];
    /* An exact match has the value's own bytes, unless it is a NaN. */
    if (value->is_null ||
        (cp_type_is_float(view->bucketing.key->children[i].type) && isnan(value->real)))
      return false;
    finder->bucket_key[i] = *value;
  }
  *out = cp_bucket_hash(&view->bucketing, finder->bucket_key, &finder->scratch);
  return !finder->scratch.failed;
}

static int compare_numbers(const void *number, const void *bucket) {
  int32_t a = *(const int32_t *)number, b = ((const cp_lookup_bucket *)bucket)->number;
  return (a > b) - (a < b);
}

cpaimon_status cp_finder_find(cp_finder *finder, cp_block_reader *blocks, const cp_value *key,
                              cpaimon_monitor *monitor, cp_vector *out, cpaimon_error *error) {
  const cp_lookup_view *view = finder->view;
  size_t number, length = out->length;
  CP_TRY(encode(view, key, view->partition_key, 1, &finder->key, error));
  if (!cp_interner_find(&view->partition_keys, cp_buffer_bytes(&finder->key), &number))
    return CPAIMON_OK;
  CP_TRY(encode(view, key, view->sort_key, 1000, &finder->key, error));
  cp_bytes bytes = cp_buffer_bytes(&finder->key);
  search self = {finder, {view, NULL, blocks, monitor}, {bytes, cp_key_bytes_hash(bytes)}, key};
  int64_t hash = 0;
  bool has_hash = hash_bucket_key(finder, key, &hash);
  for (const cp_lookup_partition *partition = view->partitions[number]; partition != NULL;
       partition = partition->next) {
    cp_lookup_bucket *buckets = partition->buckets;
    size_t count = partition->bucket_count;
    if (has_hash && partition->total_buckets > 0) {
      int32_t own = cp_bucket_of_hash(view->bucketing.function, hash, partition->total_buckets);
      buckets = bsearch(&own, buckets, count, sizeof *buckets, compare_numbers);
      count = buckets != NULL;
    }
    for (size_t i = 0; i < count && out->length == length; i++)
      CP_TRY(search_bucket(&self, &buckets[i], out, error));
  }
  return CPAIMON_OK;
}
