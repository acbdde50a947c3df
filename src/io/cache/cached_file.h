/* A remote file's bytes in the disk cache, as aligned blocks, so that reads of other ranges find
 * them too. Threads may share a cached file. */
#pragma once

#include "io/source.h"
#include "io/store/store.h"

typedef struct cp_cached_file cp_cached_file;

enum { CP_CACHE_BLOCK_BYTES = 32 << 10 };

/* `*out` is NULL if `io` has no cache, or if nothing tells the file from another of its name.
 * Borrows `io` and `file`. The caller frees `*out`. */
CP_STATUS cp_cached_file_create(cp_io *io, cp_stored_file *file, const cp_file_version *version,
                                cpaimon_monitor *monitor, cp_cached_file **out,
                                cpaimon_error *error);

/* Widens a range within the file to whole blocks. The next two take only such ranges. */
cp_byte_range cp_cached_file_align(const cp_cached_file *file, cp_byte_range range);
/* Copies the blocks that the cache has, and adds the ranges of the others to `missing`, in order.
 */
CP_STATUS cp_cached_file_load(const cp_cached_file *file, cp_byte_range range, uint8_t *into,
                              cp_byte_ranges *missing, cpaimon_error *error);
void cp_cached_file_store(const cp_cached_file *file, cp_byte_range range, const uint8_t *bytes);
/* Fills any range, and blocks while the store is asked for what the cache lacks. */
CP_STATUS cp_cached_file_read(const cp_cached_file *file, const cp_range_read *read,
                              cpaimon_error *error);

/* For a file of unknown size, which is one object. The caller frees the block `*data`. */
bool cp_cached_file_load_whole(const cp_cached_file *file, uint8_t **data, size_t *size);
void cp_cached_file_store_whole(const cp_cached_file *file, cp_bytes bytes);

/* Drops the file's blocks, and stores no more of them. */
void cp_cached_file_forget(cp_cached_file *file);
