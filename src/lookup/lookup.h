/* The entry to lookup/: rows by primary key, on the caller's thread and with no plan for each.
 *
 * A lookup keeps a view of a snapshot's sorted runs (view.h), which it replaces as the table moves
 * on. A cursor searches the runs (finder.h) through blocks that are derived from their files as
 * keys ask for them: hash tables of keys (key_index.h) and packed rows (record_blocks.h). Those are
 * cached apart from any view (block_cache.h), so a new snapshot loses nothing of the files that it
 * keeps. */
#pragma once

#include "lookup/finder.h"

typedef struct cpaimon_lookup cp_lookup;

typedef struct cp_lookup_settings {
  /* Its columns, table options, threads and memory limit count. They are copied. */
  cpaimon_scan_options scan;
  const char *cache_directory; /* NULL for a nameless file in $TMPDIR. */
  int64_t cache_bytes;         /* 0 keeps all in memory. */
  int64_t most_stale_nanos;    /* With 0, every update asks for the latest snapshot. */
} cp_lookup_settings;

/* Threads may share a lookup. */
CP_STATUS cp_lookup_open(cp_table *table, const cp_lookup_settings *settings,
                         cpaimon_monitor *monitor, cp_lookup **out, cpaimon_error *error);
/* Accepts NULL. The last release waits for a refresh that is under way to be cancelled. */
void cp_lookup_release(cp_lookup *lookup);

/* These are ROWs, which last as long as the lookup: the primary key's columns, and the result's. */
const cp_type *cp_lookup_key_type(const cp_lookup *lookup);
const cp_type *cp_lookup_row_type(const cp_lookup *lookup);

/* One thread's use of a lookup. It keeps the lookup alive. */
typedef struct cp_lookup_cursor {
  cp_block_reader blocks;
  cp_lookup *lookup;
  uint64_t view_number;
  cp_finder finder;
} cp_lookup_cursor;

CP_STATUS cp_lookup_cursor_create(cp_lookup *lookup, cp_lookup_cursor **out, cpaimon_error *error);
/* A cursor on the same snapshot, for another thread. `other` has been updated. */
CP_STATUS cp_lookup_cursor_copy(const cp_lookup_cursor *other, cp_lookup_cursor **out,
                                cpaimon_error *error);
/* Accepts NULL. */
void cp_lookup_cursor_destroy(cp_lookup_cursor *cursor);

/* Moves the cursor to a snapshot that was the latest within the allowed staleness. It waits only if
 * the lookup has been idle, or refreshes fail. Call it before the first of each series of finds. */
CP_STATUS cp_lookup_cursor_update(cp_lookup_cursor *cursor, cpaimon_monitor *monitor,
                                  cpaimon_error *error);
/* After CPAIMON_NOT_FOUND from a find, whose file may have expired: moves to the latest snapshot,
 * and tells whether that is another one, on which the finds can be tried again. */
bool cp_lookup_cursor_catch_up(cp_lookup_cursor *cursor, cpaimon_monitor *monitor);
/* 0 for a table without snapshots. */
int64_t cp_lookup_cursor_snapshot_id(const cp_lookup_cursor *cursor);

/* `key` has a value for each column of the key type. Appends the key's row, if it has one, to a
 * batch of the row type, whose columns have yet to go through cp_column_prepare. After a failure
 * the batch can only be cleared or destroyed. */
CP_STATUS cp_lookup_cursor_find(cp_lookup_cursor *cursor, const cp_value *key,
                                cpaimon_monitor *monitor, cp_vector *out, cpaimon_error *error);
