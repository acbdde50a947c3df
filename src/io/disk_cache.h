/* A cache of immutable objects in one local file of bounded size, which the user's processes share.
 *
 * The file is a ring: new objects overwrite the oldest. Every kilobyte has a checksum that is
 * particular to its object, so an object that was overwritten, half written or damaged is simply a
 * miss. Readers therefore take no lock, and nothing is synced. Threads may share a cache. */
#pragma once

#include "base/bytes.h"
#include "base/containers/buffer.h"

typedef struct cp_disk_cache cp_disk_cache;

#define CP_DEFAULT_DISK_CACHE_BYTES (INT64_C(10) << 30)

/* With a NULL `directory` the file has no name, lies in $TMPDIR, and ends with the cache. */
CP_STATUS cp_disk_cache_open(const char *directory, int64_t capacity, cp_disk_cache **out,
                             cpaimon_error *error);
/* Accepts NULL. */
void cp_disk_cache_close(cp_disk_cache *cache);
/* Whether other caches may find what this one stores. */
bool cp_disk_cache_is_shared(const cp_disk_cache *cache);

/* Where an object was when it was stored or found. */
typedef struct cp_disk_object {
  int64_t offset;
  uint64_t serial;
  uint64_t key_hash;
  size_t key_size;
  size_t size;
} cp_disk_object;

/* A cache only saves work, so these tell of no failure but by returning false. */

/* The key must say all that the bytes depend on. It is stored and compared in full. */
bool cp_disk_cache_put(cp_disk_cache *cache, cp_bytes key, cp_bytes value, cp_disk_object *out);
bool cp_disk_cache_find(cp_disk_cache *cache, cp_bytes key, cp_disk_object *out);
void cp_disk_cache_remove(cp_disk_cache *cache, cp_bytes key);
/* Gives a range of the object's bytes, which lie in `scratch`. */
bool cp_disk_cache_read(const cp_disk_cache *cache, const cp_disk_object *object, size_t offset,
                        size_t size, cp_buffer *scratch, cp_bytes *out);
