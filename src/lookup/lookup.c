#include "lookup/lookup.h"

#include <stdlib.h>

#include "base/platform/thread.h"
#include "commit/changes.h"
#include "lookup/by_scan.h"
#include "meta/field_list.h"

struct cpaimon_lookup {
  cp_refcount owners;
  /* Immutable. */
  cp_arena arena;
  cp_table *table;
  cp_options given;
  cpaimon_scan_options request;
  cp_scan *first_scan; /* Owns the row type. */
  const cp_type *key_type;
  bool is_pinned; /* To a snapshot that the caller chose. */
  int64_t most_stale_nanos;
  cp_block_cache *blocks;
  cpaimon_monitor *background; /* Of the refreshes that no reader waits for. */

  /* Every reader reads these, and each refresh writes them once. */
  _Atomic(int64_t) checked_at; /* When the view was last known to be the latest. */
  _Atomic(int64_t) refresh_at; /* When a reader should start the next refresh. */
  _Atomic(uint64_t) view_number;
  atomic_uint refresher; /* 0, or one more than the fork generation of the thread that refreshes. */

  cp_mutex lock;
  cp_lookup_view *view; /* Guarded by `lock`. Only the refresher changes it. */
  /* The refresher's, and then the last owner's. */
  cp_thread thread;
  unsigned thread_generation; /* As `refresher`. */
};

static int64_t add_nanos(int64_t time, int64_t nanos) {
  return time + CP_MIN(nanos, INT64_MAX - time);
}

static void note_checked(cp_lookup *lookup, int64_t time) {
  lookup->checked_at = time;
  lookup->refresh_at = add_nanos(time, lookup->most_stale_nanos / 2);
}

/* Refreshing. */

static bool has_types(const cp_type *row, const cp_type *promised) {
  bool has_all = row->child_count == promised->child_count;
  for (size_t i = 0; has_all && i < row->child_count; i++) {
    const cp_type *own = row->children[i].type, *other = promised->children[i].type;
    has_all = cp_type_equal(own, other) && (other->nullable || !own->nullable);
  }
  return has_all;
}

static bool is_unchanged(const cp_lookup_view *view, const cp_scan *scan) {
  const cp_branch_scan *old = view->scan->result, *new = scan->result;
  return view->plan != NULL && !cp_lookup_needs_scans(scan) && old->schema->id == new->schema->id &&
         cp_snapshot_has_mark(new->snapshot, cp_snapshot_mark_of(old->snapshot));
}

static CP_STATUS fail_changed(const cp_lookup *lookup, const char *change, cpaimon_error *error) {
  return cp_fail(error, CPAIMON_CONFLICT,
                 "since the lookup was opened, a column of table '%s' %s; open it again",
                 lookup->table->name, change);
}

/* Whether the table is still there, after a scan of the lookup's columns found something missing.
 */
static bool lacks_a_column(const cp_lookup *lookup, cpaimon_monitor *monitor) {
  cpaimon_scan_options request = lookup->request;
  request.column_count = 0;
  cp_scan *scan = NULL, *again = NULL;
  bool lacks = cp_scan_create(lookup->table, &request, false, monitor, &scan, NULL) == CPAIMON_OK;
  request.column_count = lookup->request.column_count;
  request.option_count = 0;
  lacks = lacks && cp_scan_derive(scan, &request, monitor, &again, NULL) == CPAIMON_NOT_FOUND;
  cp_scan_release(again);
  cp_scan_release(scan);
  return lacks;
}

static CP_STATUS replace_view(cp_lookup *lookup, cp_scan *scan, cpaimon_monitor *monitor,
                              cpaimon_error *error) {
  cp_lookup_view *view;
  CP_TRY(cp_lookup_view_create(scan, monitor, &view, error));
  if (!has_types(scan->result->output, cp_lookup_row_type(lookup)) ||
      !has_types(view->key, lookup->key_type)) {
    cp_lookup_view_release(view);
    return fail_changed(lookup, "has another type", error);
  }
  cp_lock(&lookup->lock);
  cp_lookup_view *old = lookup->view;
  lookup->view = view;
  lookup->view_number++;
  cp_unlock(&lookup->lock);
  cp_lookup_view_release(old);
  return CPAIMON_OK;
}

static CP_STATUS follow_table(cp_lookup *lookup, cpaimon_monitor *monitor, cpaimon_error *error) {
  enum { MOST_TRIES = 3 };
  cpaimon_status status = CPAIMON_NOT_FOUND;
  /* The latest snapshot may expire while its manifests are being read. */
  for (int tries = 0; status == CPAIMON_NOT_FOUND && tries < MOST_TRIES; tries++) {
    cp_scan *scan;
    status = cp_scan_create(lookup->table, &lookup->request, false, monitor, &scan, error);
    if (status == CPAIMON_OK && is_unchanged(lookup->view, scan)) {
      cp_scan_release(scan);
    } else if (status == CPAIMON_OK) {
      status = replace_view(lookup, scan, monitor, error);
    } else if (status == CPAIMON_NOT_FOUND && lacks_a_column(lookup, monitor)) {
      status = fail_changed(lookup, "has been dropped or renamed", error);
    }
  }
  return status;
}

/* The caller is the refresher, and is no longer afterwards. */
static CP_STATUS refresh(cp_lookup *lookup, cpaimon_monitor *monitor, cpaimon_error *error) {
  int64_t began = cp_monotonic_nanos();
  cpaimon_status status = lookup->is_pinned ? cp_scan_confirm(lookup->first_scan, monitor, error)
                                            : follow_table(lookup, monitor, error);
  if (status == CPAIMON_OK) {
    note_checked(lookup, began);
  } else { /* The reader that finds the view too old will try again, and get the error. */
    lookup->refresh_at = add_nanos(lookup->checked_at, lookup->most_stale_nanos);
  }
  lookup->refresher = 0;
  return status;
}

static bool become_refresher(cp_lookup *lookup) {
  unsigned own = cp_fork_generation() + 1, other = lookup->refresher;
  return other != own && atomic_compare_exchange_strong(&lookup->refresher, &other, own);
}

static void join_thread(cp_lookup *lookup) {
  if (lookup->thread_generation == cp_fork_generation() + 1) cp_thread_join(lookup->thread);
  lookup->thread_generation = 0;
}

static void refresh_in_background(void *context) {
  cp_lookup *lookup = context;
  cp_lock(&lookup->lock); /* Until the thread that started this one has noted it. */
  cp_unlock(&lookup->lock);
  cp_ignore(refresh(lookup, lookup->background, NULL));
}

static void start_refresh(cp_lookup *lookup) {
  join_thread(lookup);
  cp_lock(&lookup->lock);
  bool has_started = cp_thread_start(&lookup->thread, refresh_in_background, lookup);
  if (has_started) lookup->thread_generation = cp_fork_generation() + 1;
  cp_unlock(&lookup->lock);
  if (!has_started) cp_ignore(refresh(lookup, lookup->background, NULL));
}

/* Returns once the view is known to have been the latest at `time` or later. */
static CP_STATUS await_check(cp_lookup *lookup, int64_t time, cpaimon_monitor *monitor,
                             cpaimon_error *error) {
  enum { NAP_NANOS = 100000 };
  while (lookup->checked_at < time) {
    if (become_refresher(lookup)) return refresh(lookup, monitor, error);
    CP_TRY(cp_monitor_check(monitor, error));
    cp_sleep_nanos(NAP_NANOS);
  }
  return CPAIMON_OK;
}

/* Opening. */

static CP_STATUS copy_request(cp_lookup *lookup, const cp_lookup_settings *settings,
                              cpaimon_error *error) {
  const cpaimon_scan_options *given = &settings->scan;
  size_t limit = given->memory_limit > 0 ? (size_t)given->memory_limit
                                         : lookup->table->stored->runtime->memory_limit;
  CP_TRY(cp_options_set_all(&lookup->given, given->options, given->option_count, error));
  /* Half of the memory is for blocks, and a quarter for each read that derives one. */
  lookup->request = (cpaimon_scan_options){
      sizeof lookup->request,
      given->columns,
      given->column_count,
      .options = lookup->given.items,
      .option_count = lookup->given.count,
      .threads = given->threads,
      .memory_limit = given->memory_limit < 0 ? -1 : (int64_t)(limit / 4 + 1)};
  cp_disk_cache *disk = NULL;
  if (settings->cache_bytes > 0)
    CP_TRY(cp_disk_cache_open(settings->cache_directory, settings->cache_bytes, &disk, error));
  return cp_block_cache_create(limit / 2, disk, &lookup->blocks, error);
}

static CP_STATUS check_table(const cp_lookup *lookup, cpaimon_error *error) {
  const cp_branch_scan *scan = lookup->first_scan->result;
  const char *name = lookup->table->name;
  if (lookup->table->system != NULL || scan->schema->primary_keys.count == 0) {
    return cp_fail(error, CPAIMON_INVALID,
                   "'%s' has no primary key to look rows up by; scan it with a filter", name);
  }
  if (scan->range.kind == CP_RANGE_STATE) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_INVALID,
                 "a lookup reads one snapshot of table '%s', and no range of them", name);
}

/* Later snapshots are asked for the same columns, whatever has been added since. */
static CP_STATUS keep_columns(cp_lookup *lookup, cpaimon_error *error) {
  const cp_type *row = cp_lookup_row_type(lookup);
  const char **names =
      CP_TRY_ALLOC(CP_ARENA_NEW(&lookup->arena, const char *, row->child_count), error);
  for (size_t i = 0; i < row->child_count; i++) {
    const char *const *given = lookup->request.columns;
    names[i] = CP_TRY_ALLOC(
        cp_arena_text(&lookup->arena, given != NULL ? given[i] : row->children[i].name), error);
  }
  lookup->request.columns = names;
  lookup->request.column_count = row->child_count;
  const cp_schema *schema = lookup->first_scan->result->schema;
  lookup->key_type =
      CP_TRY_ALLOC(cp_row_of_fields(&lookup->arena, schema->row, schema->primary_keys), error);
  for (const cp_field *field = lookup->key_type->children;
       field < lookup->key_type->children + lookup->key_type->child_count; field++) {
    if (!cp_type_is_nested(field->type)) continue;
    return cp_fail(error, CPAIMON_UNSUPPORTED, "the key column '%s' is of the nested type %s",
                   field->name, cp_kind_name(field->type->kind));
  }
  return CPAIMON_OK;
}

static CP_STATUS open_first_view(cp_lookup *lookup, const cp_lookup_settings *settings,
                                 cpaimon_monitor *monitor, cpaimon_error *error) {
  int64_t began = cp_monotonic_nanos();
  CP_TRY(cpaimon_monitor_create(NULL, &lookup->background, error));
  CP_TRY(copy_request(lookup, settings, error));
  CP_TRY(
      cp_scan_create(lookup->table, &lookup->request, false, monitor, &lookup->first_scan, error));
  CP_TRY(check_table(lookup, error));
  CP_TRY(keep_columns(lookup, error));
  const cp_branch_scan *scan = lookup->first_scan->result;
  lookup->is_pinned = scan->range.is_travel;
  /* A catalog's server may impose rules on any snapshot, at any time. */
  bool is_settled = lookup->is_pinned && scan->table->service == NULL;
  lookup->most_stale_nanos = is_settled ? INT64_MAX : settings->most_stale_nanos;
  note_checked(lookup, began);
  return replace_view(lookup, CP_RETAIN(lookup->first_scan), monitor, error);
}

cpaimon_status cp_lookup_open(cp_table *table, const cp_lookup_settings *settings,
                              cpaimon_monitor *monitor, cp_lookup **out, cpaimon_error *error) {
  cp_lookup *lookup = CP_TRY_ALLOC(calloc(1, sizeof *lookup), error);
  lookup->table = CP_RETAIN(table);
  cpaimon_status status = open_first_view(lookup, settings, monitor, error);
  return CP_HAND_OVER(status, out, lookup, cp_lookup_release(lookup));
}

void cp_lookup_release(cp_lookup *lookup) {
  if (lookup == NULL || !cp_refcount_release(&lookup->owners)) return;
  if (lookup->background != NULL) cpaimon_monitor_cancel(lookup->background);
  join_thread(lookup);
  cpaimon_monitor_release(lookup->background);
  cp_lookup_view_release(lookup->view);
  cp_block_cache_destroy(lookup->blocks);
  cp_scan_release(lookup->first_scan);
  cp_options_destroy(&lookup->given);
  cp_table_release(lookup->table);
  cp_arena_destroy(&lookup->arena);
  free(lookup);
}

const cp_type *cp_lookup_key_type(const cp_lookup *lookup) { return lookup->key_type; }
const cp_type *cp_lookup_row_type(const cp_lookup *lookup) {
  return lookup->first_scan->result->output;
}

/* Cursors. */

cpaimon_status cp_lookup_cursor_create(cp_lookup *lookup, cp_lookup_cursor **out,
                                       cpaimon_error *error) {
  cp_lookup_cursor *cursor =
      CP_TRY_ALLOC(aligned_alloc(_Alignof(cp_lookup_cursor), sizeof *cursor), error);
  *cursor = (cp_lookup_cursor){.lookup = CP_RETAIN(lookup)};
  cp_block_reader_join(&cursor->blocks, lookup->blocks);
  *out = cursor;
  return CPAIMON_OK;
}

cpaimon_status cp_lookup_cursor_copy(const cp_lookup_cursor *other, cp_lookup_cursor **out,
                                     cpaimon_error *error) {
  cp_lookup_cursor *cursor;
  CP_TRY(cp_lookup_cursor_create(other->lookup, &cursor, error));
  cpaimon_status status = cp_finder_set_view(&cursor->finder, CP_RETAIN(other->finder.view), error);
  return CP_HAND_OVER(status, out, cursor, cp_lookup_cursor_destroy(cursor));
}

void cp_lookup_cursor_destroy(cp_lookup_cursor *cursor) {
  if (cursor == NULL) return;
  cp_finder_destroy(&cursor->finder);
  cp_block_reader_leave(&cursor->blocks);
  cp_lookup_release(cursor->lookup);
  free(cursor);
}

static CP_STATUS take_view(cp_lookup_cursor *cursor, cpaimon_error *error) {
  cp_lookup *lookup = cursor->lookup;
  if (cursor->finder.view != NULL && cursor->view_number == lookup->view_number) return CPAIMON_OK;
  cp_lock(&lookup->lock);
  cp_lookup_view *view = CP_RETAIN(lookup->view);
  cursor->view_number = lookup->view_number;
  cp_unlock(&lookup->lock);
  return cp_finder_set_view(&cursor->finder, view, error);
}

cpaimon_status cp_lookup_cursor_update(cp_lookup_cursor *cursor, cpaimon_monitor *monitor,
                                       cpaimon_error *error) {
  cp_lookup *lookup = cursor->lookup;
  int64_t now = cp_monotonic_nanos();
  if (now >= lookup->refresh_at) {
    int64_t oldest = now - lookup->most_stale_nanos;
    if (lookup->checked_at < oldest) {
      CP_TRY(await_check(lookup, oldest, monitor, error));
    } else if (become_refresher(lookup)) {
      start_refresh(lookup);
    }
  }
  return take_view(cursor, error);
}

bool cp_lookup_cursor_catch_up(cp_lookup_cursor *cursor, cpaimon_monitor *monitor) {
  cp_lookup *lookup = cursor->lookup;
  if (lookup->is_pinned || cursor->finder.view == NULL) return false;
  cp_snapshot_mark mark = cp_snapshot_mark_of(cursor->finder.view->scan->result->snapshot);
  return await_check(lookup, cp_monotonic_nanos(), monitor, NULL) == CPAIMON_OK &&
         take_view(cursor, NULL) == CPAIMON_OK &&
         !cp_snapshot_has_mark(cursor->finder.view->scan->result->snapshot, mark);
}

int64_t cp_lookup_cursor_snapshot_id(const cp_lookup_cursor *cursor) {
  const cp_snapshot *snapshot =
      cursor->finder.view != NULL ? cursor->finder.view->scan->result->snapshot : NULL;
  return snapshot != NULL ? snapshot->id : 0;
}

cpaimon_status cp_lookup_cursor_find(cp_lookup_cursor *cursor, const cp_value *key,
                                     cpaimon_monitor *monitor, cp_vector *out,
                                     cpaimon_error *error) {
  cp_finder *finder = &cursor->finder;
  cp_finder_reach reach = cp_finder_reach_of(finder, key);
  size_t length = out->length;
  if (reach != CP_FINDS_NEVER) {
    cpaimon_status status = cp_finder_find(finder, &cursor->blocks, key, monitor, out, error);
    cp_block_unpin(&cursor->blocks);
    /* A failure may leave its buffers marked, or its columns of unequal lengths. */
    if (status != CPAIMON_OK) cursor->view_number = 0;
    if (status != CPAIMON_OK || reach == CP_FINDS_ALWAYS || out->length > length) return status;
  }
  return cp_lookup_by_scan(finder->view, &cursor->lookup->request, key, monitor, out, error);
}
