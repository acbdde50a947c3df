#include "lookup/key_batch.h"

#include <stdlib.h>

#include "base/platform/clock.h"
#include "column/vector/copy.h"
#include "read/batches/projection.h"

enum {
  SOLO_NANOS = 2000000, /* A batch that ends sooner gains too little from waking other threads. */
  PIECES_PER_THREAD = 16,
  MOST_PIECE_KEYS = 1024,
  THREAD_BYTES = 8 << 20, /* About what deriving a block takes. */
  MOST_CATCH_UPS = 8
};

typedef struct batch {
  cp_lookup_cursor *leader;
  const cp_key_list *keys;
  cpaimon_monitor *monitor;
  bool *found;

  /* Once it is shared: the keys from `first` on, in pieces. */
  size_t first;
  size_t piece_keys;
  cp_vector *pieces;
  cp_lookup_cursor **cursors; /* For each worker, or NULL. */
} batch;

static CP_STATUS find_key(const batch *self, cp_lookup_cursor *cursor, size_t key, cp_vector *out,
                          cpaimon_error *error) {
  size_t length = out->length, width = cp_lookup_key_type(cursor->lookup)->child_count;
  if (self->keys->fits[key])
    CP_TRY(
        cp_lookup_cursor_find(cursor, self->keys->values + key * width, self->monitor, out, error));
  if (self->found != NULL) self->found[key] = out->length > length;
  return CPAIMON_OK;
}

static CP_STATUS find_piece(void *context, size_t piece, int worker, cpaimon_error *error) {
  const batch *self = context;
  cp_lookup_cursor **cursor = &self->cursors[worker];
  if (*cursor == NULL) CP_TRY(cp_lookup_cursor_copy(self->leader, cursor, error));
  cp_vector *rows = &self->pieces[piece];
  CP_TRY(cp_vector_init(rows, cp_lookup_row_type(self->leader->lookup), NULL, error));
  size_t first = self->first + piece * self->piece_keys;
  for (size_t key = first; key < CP_MIN(first + self->piece_keys, self->keys->count); key++)
    CP_TRY(find_key(self, *cursor, key, rows, error));
  return CPAIMON_OK;
}

static CP_STATUS share_rest(batch *self, cp_vector *out, cpaimon_error *error) {
  const cp_runtime *runtime = cp_read_spec_of(self->leader->finder.view->scan->result).runtime;
  size_t threads = CP_MIN((size_t)cp_pool_threads(runtime->pool),
                          CP_MAX(runtime->memory_limit / THREAD_BYTES, 1U));
  cp_pool *pool = CP_TRY_ALLOC(cp_pool_create_view(runtime->pool, (int)threads), error);
  size_t left = self->keys->count - self->first;
  self->piece_keys = CP_MIN(left / (threads * PIECES_PER_THREAD) + 1, (size_t)MOST_PIECE_KEYS);
  size_t count = (left + self->piece_keys - 1) / self->piece_keys;
  self->pieces = calloc(count, sizeof *self->pieces);
  self->cursors = (cp_lookup_cursor **)calloc(threads, sizeof *self->cursors);
  cpaimon_status status =
      self->pieces != NULL && self->cursors != NULL
          ? cp_pool_for_each(pool, count, find_piece, self, self->monitor, error)
          : cp_fail_no_memory(error);
  for (size_t i = 0; self->pieces != NULL && i < count; i++) {
    cp_vector *rows = &self->pieces[i];
    if (status == CPAIMON_OK) status = cp_vector_append_range(out, rows, 0, rows->length, error);
    cp_vector_destroy(rows);
  }
  for (size_t i = 0; self->cursors != NULL && i < threads; i++)
    cp_lookup_cursor_destroy(self->cursors[i]);
  cp_pool_destroy(pool);
  free(self->pieces);
  free((void *)self->cursors);
  return status;
}

static CP_STATUS find_in_snapshot(batch *self, cp_vector *out, cpaimon_error *error) {
  size_t count = self->keys->count;
  int64_t began = count > 2 ? cp_monotonic_nanos() : 0;
  for (size_t key = 0; key < count; key++) {
    /* The clock is read after 1, 2, 4... keys, and then at even steps. */
    bool is_checked = key > 0 && (key % 64 == 0 || (key & (key - 1)) == 0) && count - key > 1;
    if (is_checked && cp_monotonic_nanos() - began > SOLO_NANOS) {
      self->first = key;
      return share_rest(self, out, error);
    }
    CP_TRY(find_key(self, self->leader, key, out, error));
  }
  return CPAIMON_OK;
}

cpaimon_status cp_lookup_find_all(cp_lookup_cursor *cursor, const cp_key_list *keys,
                                  cpaimon_monitor *monitor, bool *found, cp_vector *out,
                                  cpaimon_error *error) {
  batch self = {cursor, keys, monitor};
  self.found = found;
  if (cp_monitor_is_cancelled(monitor)) return cp_monitor_check(monitor, error);
  CP_TRY(cp_lookup_cursor_update(cursor, monitor, error));
  cpaimon_status status = find_in_snapshot(&self, out, error);
  for (int tries = 0; status == CPAIMON_NOT_FOUND && tries < MOST_CATCH_UPS &&
                      cp_lookup_cursor_catch_up(cursor, monitor);
       tries++) {
    cp_vector_clear(out);
    status = find_in_snapshot(&self, out, error);
  }
  CP_TRY(status);
  for (size_t i = 0; out->length > 0 && i < out->type->child_count; i++)
    CP_TRY(cp_column_prepare(&out->children[i], &out->type->children[i], error));
  cp_monitor_add(monitor, CPAIMON_COUNTER_ROWS, (int64_t)out->length);
  return CPAIMON_OK;
}
