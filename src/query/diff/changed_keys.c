#include "query/diff/changed_keys.h"

#include "base/containers/interner.h"
#include "read/read.h"
#include "scan/plan/plan_layout.h"

enum {
  LEAST_SHARED_ROWS = 1 << 16,
  SHARED_ROWS_PER_CHANGED = 16,
  BYTES_PER_VALUE = 4 * sizeof(cp_value) /* With the filter's own table of them. */
};

/* One call of cp_changed_keys_filter. */
typedef struct narrowing {
  const cp_comparer_input *input;
  const cp_branch_scan *scan;
  cp_arena *arena;
  cpaimon_error *error;
  const cp_split **changed; /* A split for each file that only one side has. */
  size_t changed_count;
  int64_t changed_rows;
  int64_t shared_rows;
  bool has_deletions;
  const cp_type *keys;
  cp_value *values; /* `changed_rows` for each key column. */
  size_t value_count;
} narrowing;

/* A merge may heed levels, so a file that changed its level counts as changed. */
static CP_STATUS name_file(const cp_split *split, size_t index, cp_buffer *out,
                           cpaimon_error *error) {
  cp_data_file file = cp_split_file(split, index);
  cp_buffer_truncate(out, 0);
  cp_buffer_format(out, "%d/%.*s", (int)file.level, (int)file.name.size,
                   (const char *)file.name.data);
  return cp_buffer_check(out, error);
}

static CP_STATUS add_changed(narrowing *n, const cp_split *split, size_t index) {
  cp_split *records = CP_TRY_ALLOC(CP_ARENA_NEW(n->arena, cp_split, 1), n->error);
  *records = (cp_split){.partition_info = split->partition_info,
                        .files = split->files + index,
                        .details = split->details != NULL ? split->details + index : NULL,
                        .file_count = 1,
                        .bucket = split->bucket,
                        .kind = CP_SPLIT_CHANGES};
  n->changed[n->changed_count++] = records;
  n->changed_rows = cp_add_saturating(n->changed_rows, cp_split_file(split, index).rows);
  return CPAIMON_OK;
}

static CP_STATUS find_changed(narrowing *n, cp_split_span own, cp_split_span other) {
  cpaimon_status status = CPAIMON_OK;
  cp_interner others = {0};
  cp_buffer name = {0};
  size_t number;
  for (size_t i = 0; i < other.count; i++) {
    for (size_t file = 0; file < other.items[i]->file_count; file++) {
      CP_TRY_OR(done, name_file(other.items[i], file, &name, n->error));
      CP_TRY_OR(done, cp_interner_add(&others, cp_buffer_bytes(&name), &number, n->error));
    }
  }
  for (size_t i = 0; i < own.count; i++) {
    for (size_t file = 0; file < own.items[i]->file_count; file++) {
      cp_data_file facts = cp_split_file(own.items[i], file);
      n->has_deletions |= facts.deletions != NULL || facts.only_deleted != NULL;
      CP_TRY_OR(done, name_file(own.items[i], file, &name, n->error));
      if (cp_interner_find(&others, cp_buffer_bytes(&name), &number)) {
        n->shared_rows = cp_add_saturating(n->shared_rows, facts.rows);
      } else {
        CP_TRY_OR(done, add_changed(n, own.items[i], file));
      }
    }
  }

done:
  cp_buffer_destroy(&name);
  cp_interner_destroy(&others);
  return status;
}

/* A filter sees a timestamp cut to its unit, and takes -0.0 for 0.0; a key does neither. */
static bool is_plain_key(const cp_type *keys) {
  for (const cp_field *field = keys->children; field < keys->children + keys->child_count;
       field++) {
    const cp_type *type = field->type;
    if (type->nullable || type->child_count > 0 || cp_type_is_timestamp(type) ||
        cp_type_is_float(type)) {
      return false;
    }
  }
  return true;
}

static bool is_worthwhile(const narrowing *n) {
  size_t most = n->input->bytes / 4 / BYTES_PER_VALUE / n->keys->child_count;
  return !n->has_deletions && n->changed_rows > 0 && (uint64_t)n->changed_rows <= most &&
         n->shared_rows >= LEAST_SHARED_ROWS &&
         n->shared_rows / SHARED_ROWS_PER_CHANGED >= n->changed_rows;
}

static CP_STATUS keep_values(narrowing *n, const cp_vector *batch) {
  size_t rows = (size_t)n->changed_rows;
  if (batch->length > rows - n->value_count) {
    return cp_fail(n->error, CPAIMON_CORRUPT,
                   "the files of %s hold more rows than their manifests say", n->scan->table->name);
  }
  for (size_t i = 0; i < n->keys->child_count; i++) {
    const cp_vector *column = &batch->children[i];
    for (size_t row = 0; row < batch->length; row++) {
      cp_value value = cp_vector_value(column, row);
      if (cp_type_layout(column->type) == CP_LAYOUT_BYTES) {
        value.bytes.data =
            CP_TRY_ALLOC((const uint8_t *)cp_arena_copy(n->arena, value.bytes), n->error);
      }
      n->values[i * rows + n->value_count + row] = value;
    }
  }
  n->value_count += batch->length;
  return CPAIMON_OK;
}

/* Leaves `*fits` false if long keys would take too much memory. */
static CP_STATUS read_keys(narrowing *n, bool *fits) {
  n->values = CP_TRY_ALLOC(
      CP_ARENA_NEW(n->arena, cp_value, (size_t)n->changed_rows * n->keys->child_count), n->error);
  cp_read_spec spec = cp_read_spec_of(n->scan);
  spec.output = n->keys;
  spec.projection = NULL;
  spec.filter = NULL;
  spec.key_order = false;
  spec.keeps_retractions = spec.keeps_stored_values = true;
  cp_batches *batches;
  CP_TRY(
      cp_read_splits(&spec, n->changed, n->changed_count, n->input->monitor, &batches, n->error));
  cpaimon_status status = CPAIMON_OK;
  *fits = true;
  for (bool has_more = true; status == CPAIMON_OK && has_more && *fits;) {
    cp_vector batch = {0};
    status = batches->next(batches, &batch, n->error);
    has_more = batch.length > 0;
    if (status == CPAIMON_OK && has_more) status = keep_values(n, &batch);
    cp_vector_destroy(&batch);
    *fits = n->arena->total <= n->input->bytes / 4;
  }
  batches->close(batches);
  return status;
}

/* Each key column is tested alone, so other combinations of their values pass too. */
static CP_STATUS make_filter(narrowing *n, const cp_filter **out) {
  size_t width = n->keys->child_count;
  const cp_filter **terms =
      CP_TRY_ALLOC(CP_ARENA_NEW(n->arena, const cp_filter *, width + 1), n->error);
  const cp_field **paths = CP_TRY_ALLOC(CP_ARENA_NEW(n->arena, const cp_field *, width), n->error);
  for (size_t i = 0; i < width; i++) {
    paths[i] = &n->keys->children[i];
    CP_TRY(cp_filter_make_leaf(n->arena, &(cp_filter){.path = paths + i, .depth = 1}, CP_FILTER_IN,
                               n->values + i * (size_t)n->changed_rows, n->value_count, &terms[i],
                               n->error));
  }
  terms[width] = n->scan->filter;
  return cp_filter_join(n->arena, CP_FILTER_AND, terms, width + (terms[width] != NULL), out,
                        n->error);
}

cpaimon_status cp_changed_keys_filter(const cp_comparer_input *input,
                                      const cp_changed_bucket *bucket, cp_arena *arena,
                                      const cp_filter **out, cpaimon_error *error) {
  const cp_branch_scan *scan = input->scan->stored;
  narrowing n = {input, scan, arena, error, .keys = scan->schema->key_type};
  *out = NULL;
  if (!scan->key_order || input->scan->rules.mask_count > 0 || !is_plain_key(n.keys))
    return CPAIMON_OK;
  size_t file_count = 0;
  for (const cp_split_span *side = bucket->sides; side < bucket->sides + CP_END_COUNT; side++) {
    for (size_t i = 0; i < side->count; i++) file_count += side->items[i]->file_count;
  }
  n.changed = CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_split *, file_count), error);
  for (int side = 0; side < CP_END_COUNT; side++) {
    CP_TRY(find_changed(&n, bucket->sides[side], bucket->sides[1 - side]));
  }
  bool fits = false;
  if (is_worthwhile(&n)) CP_TRY(read_keys(&n, &fits));
  return fits ? make_filter(&n, out) : CPAIMON_OK;
}
