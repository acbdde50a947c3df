/* The ranges of one remote file that were asked for ahead of their reads. */
#pragma once

#include "io/cache/cached_file.h"

/* Threads may call cp_fetches_find at once, also while one thread makes the other calls. */
typedef struct cp_fetches cp_fetches;

/* Borrows its arguments. Reads are also served from the ranges of `parent`, which may be NULL. */
cp_fetches *cp_fetches_create(cp_io *io, cp_stored_file *file, cp_fetches *parent,
                              cp_memory *memory, cpaimon_monitor *monitor);
/* Before the first fetch. Borrows `cached`, which may be NULL. Children take it from their parent.
 */
void cp_fetches_use_cache(cp_fetches *fetches, const cp_cached_file *cached);
/* Cancels what is in flight, and stores in the disk cache what has arrived. Accepts NULL. */
void cp_fetches_destroy(cp_fetches *fetches);

/* As cp_source_fetch and cp_source_is_ready. */
CP_STATUS cp_fetches_start(cp_fetches *fetches, const cp_byte_range *ranges, size_t count,
                           cpaimon_error *error);
bool cp_fetches_are_done(cp_fetches *fetches, cp_waker waker);

/* Gives the longest prefix of `range` that lies in one fetch, and waits for that fetch. If the
 * start was not fetched, `out->data` is NULL and `out->size` is the length of the gap. */
CP_STATUS cp_fetches_find(cp_fetches *fetches, cp_byte_range range, cp_bytes *out,
                          cpaimon_error *error);

/* For a file of unknown size, in place of cp_fetches_start and cp_fetches_find. */
CP_STATUS cp_fetches_start_whole(cp_fetches *fetches, cpaimon_error *error);
CP_STATUS cp_fetches_find_whole(cp_fetches *fetches, cp_bytes *out, cpaimon_error *error);
