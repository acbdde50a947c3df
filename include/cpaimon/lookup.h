/* Lookups: rows by primary key, in microseconds. docs/lookups.md has the rules.
 *
 * A key has a value for each column of the primary key, in its declared order. Text can stand for a
 * value of any type, and any number for a number. A value of another kind fails with
 * CPAIMON_INVALID. One that the column cannot hold is never rounded: its key is absent. */
#ifndef CPAIMON_LOOKUP_H
#define CPAIMON_LOOKUP_H

#include "cpaimon/predicate.h"

CPAIMON_BEGIN_DECLS

/** Follows a key table, and caches what it has read. Threads may share it. */
typedef struct cpaimon_lookup cpaimon_lookup;
/** Finds rows in a lookup. One thread at a time may use it, so make one for each. */
typedef struct cpaimon_lookup_cursor cpaimon_lookup_cursor;
/** Borrowed from a cursor, until its next call. */
typedef struct cpaimon_row cpaimon_row;

typedef struct cpaimon_lookup_options {
  size_t struct_size;
  /** The columns to return, as for a scan. Default (NULL): all that the table has now. */
  const char *const *columns;
  size_t column_count;
  /** Table options. With one that chooses a snapshot, the lookup stays there. */
  const cpaimon_option *options;
  size_t option_count;
  /** A local directory, in which this user's processes share a cache that outlasts them.
   *  Default: the catalog's `disk-cache.dir`, or else a nameless file in $TMPDIR, for what memory
   *  cannot hold. */
  const char *cache_dir;
  /** Most bytes on disk. Default: the catalog's `disk-cache.size`, or 10 GiB. With -1, no disk is
   * used. */
  int64_t cache_size;
  /** How far the lookup may be behind the table, such as "500 ms". Default: "1 s". With "0", every
   *  call asks for the latest snapshot. */
  const char *max_staleness;
  /** In place of the catalog's. Half of the memory is for the cache. */
  int32_t threads;
  int64_t memory_limit;
} cpaimon_lookup_options;
#define CPAIMON_LOOKUP_OPTIONS_INIT {sizeof(cpaimon_lookup_options), 0, 0, 0, 0, 0, 0, 0, 0, 0}

/** Lists the snapshot's files, and reads none of them yet. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_table_lookup(cpaimon_table *table, const cpaimon_lookup_options *options,
                     cpaimon_monitor *monitor, cpaimon_lookup **out, cpaimon_error *error);
CPAIMON_API void cpaimon_lookup_release(cpaimon_lookup *lookup);

/** Each is a ROW: of the primary key's columns, and of the result's. */
CPAIMON_API const cpaimon_type *cpaimon_lookup_key_type(const cpaimon_lookup *lookup);
CPAIMON_API const cpaimon_type *cpaimon_lookup_row_type(const cpaimon_lookup *lookup);
/** The schema of every batch of rows. The caller releases `out`. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_lookup_arrow_schema(
    const cpaimon_lookup *lookup, struct ArrowSchema *out, cpaimon_error *error);

CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_lookup_cursor_create(
    cpaimon_lookup *lookup, cpaimon_lookup_cursor **out, cpaimon_error *error);
CPAIMON_API void cpaimon_lookup_cursor_release(cpaimon_lookup_cursor *cursor);
/** The snapshot that the cursor last answered from; 0 if there is none. */
CPAIMON_API int64_t cpaimon_lookup_cursor_snapshot_id(const cpaimon_lookup_cursor *cursor);

/** Sets `*out` to the key's row, or to NULL if it has none. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status
cpaimon_lookup_get(cpaimon_lookup_cursor *cursor, const cpaimon_literal *key, size_t value_count,
                   cpaimon_monitor *monitor, const cpaimon_row **out, cpaimon_error *error);

/** Gives one batch of the rows that were found, in the keys' order and all from one snapshot.
 *  `values` has one key after another. `found` may be NULL, or else gets an element for each key,
 *  even on failure. A batch that takes long is spread over the lookup's threads. The caller
 *  releases `out`, which may outlive every handle. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_lookup_get_many(
    cpaimon_lookup_cursor *cursor, const cpaimon_literal *values, size_t value_count,
    cpaimon_monitor *monitor, bool *found, struct ArrowArray *out, cpaimon_error *error);
/** The same for Arrow keys, which are borrowed: an array of values, or a struct. A struct's columns
 *  are matched by name, and others are ignored. If none has the name of a key column, they are
 *  matched by position. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_lookup_get_arrow(
    cpaimon_lookup_cursor *cursor, const struct ArrowSchema *schema, const struct ArrowArray *keys,
    cpaimon_monitor *monitor, bool *found, struct ArrowArray *out, cpaimon_error *error);

/* `column` is a position in the row type. For a null, a column of another type, or a position past
 * the last, these give zero or NULL. */

CPAIMON_API bool cpaimon_row_has_value(const cpaimon_row *row, size_t column);
/** A BOOLEAN, an integer, or a date, time or timestamp in the unit of its Arrow type. */
CPAIMON_API int64_t cpaimon_row_integer(const cpaimon_row *row, size_t column);
/** A FLOAT or DOUBLE. */
CPAIMON_API double cpaimon_row_double(const cpaimon_row *row, size_t column);
/** The two halves of a DECIMAL's unscaled value. */
CPAIMON_API void cpaimon_row_decimal(const cpaimon_row *row, size_t column, int64_t *high,
                                     uint64_t *low);
/** A string, binary, BLOB or geometry. It does not end in NUL. */
CPAIMON_API const char *cpaimon_row_bytes(const cpaimon_row *row, size_t column, size_t *size);
/** A copy, as a batch of one row: the way to nested values. The caller releases `out`. */
CPAIMON_API CPAIMON_NODISCARD cpaimon_status cpaimon_row_to_arrow(const cpaimon_row *row,
                                                                  struct ArrowArray *out,
                                                                  cpaimon_error *error);

CPAIMON_END_DECLS
#endif
