#include "io/cache/cached_file.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/varint.h"
#include "io/auth/crypto.h"

enum { KEY_FORMAT = 1, WHOLE_FILE = -1 };

typedef struct block_key {
  uint8_t file[32]; /* A SHA-256 of all that names the file. */
  int64_t offset;   /* Or WHOLE_FILE. */
} block_key;

struct cp_cached_file {
  cp_io *io;
  cp_disk_cache *cache;
  cp_stored_file *stored;
  block_key key;
  atomic_bool is_forgotten;
};

static bool starts_with_uuid(const char *text) {
  for (const char *shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"; *shape; shape++, text++) {
    const char *allowed = *shape == '-' ? "-" : "0123456789abcdefABCDEF";
    if (*text == '\0' || strchr(allowed, *text) == NULL) return false;
  }
  return true;
}

static bool has_unique_name(const char *location) {
  const char *at = strrchr(location, '/');
  while (at != NULL && *at != '\0' && !starts_with_uuid(at)) at++;
  return at != NULL && *at != '\0';
}

static CP_STATUS make_key(const char *endpoint, const cp_stored_file *file,
                          const cp_file_version *version, block_key *out, cpaimon_error *error) {
  CP_TRY(cp_crypto_load(error));
  cp_buffer name = {0}, digest = {0};
  cp_buffer_format(&name, "%d %" PRId64 " %" PRId64 " %" PRId64 " ", KEY_FORMAT, file->size,
                   version->schema_millis, version->creation_millis);
  /* An endpoint's query may hold a token. */
  cp_buffer_add_sized(&name, cp_bytes_of(endpoint, strcspn(endpoint, "?")));
  cp_buffer_add_sized(&name, cp_bytes_of_text(version->table));
  cp_buffer_add_sized(&name, cp_bytes_of_text(file->location));
  cp_add_digest(&digest, CP_SHA256, cp_buffer_bytes(&name));
  bool is_made = !name.failed && !digest.failed;
  if (is_made) memcpy(out->file, digest.data, sizeof out->file);
  cp_buffer_destroy(&name);
  cp_buffer_destroy(&digest);
  return is_made ? CPAIMON_OK : cp_fail_no_memory(error);
}

cpaimon_status cp_cached_file_create(cp_io *io, cp_stored_file *file,
                                     const cp_file_version *version, cpaimon_monitor *monitor,
                                     cp_cached_file **out, cpaimon_error *error) {
  *out = NULL;
  cp_disk_cache *cache = cp_io_cache_settings(io)->cache;
  if (cache == NULL || (version->creation_millis <= 0 && !has_unique_name(file->location))) {
    return CPAIMON_OK;
  }
  cp_store *store;
  CP_TRY(cp_io_store(io, file->location, monitor, &store, error));
  block_key key = {0};
  bool is_cached = store->endpoint != NULL;
  cpaimon_status status =
      is_cached ? make_key(store->endpoint, file, version, &key, error) : CPAIMON_OK;
  cp_store_release(store);
  if (!is_cached || status != CPAIMON_OK) return status;
  *out = CP_TRY_ALLOC(malloc(sizeof **out), error);
  **out = (cp_cached_file){io, cache, file, key};
  return CPAIMON_OK;
}

static cp_bytes key_at(const cp_cached_file *file, int64_t offset, block_key *key) {
  *key = file->key;
  key->offset = offset;
  return cp_bytes_of(key, sizeof *key);
}

/* The bytes lie in `scratch`. */
static bool load(const cp_cached_file *file, int64_t offset, cp_buffer *scratch, cp_bytes *out) {
  block_key key;
  cp_disk_object object;
  return cp_disk_cache_find(file->cache, key_at(file, offset, &key), &object) &&
         cp_disk_cache_read(file->cache, &object, 0, object.size, scratch, out);
}

static bool store(const cp_cached_file *file, int64_t offset, cp_bytes bytes) {
  block_key key;
  return !file->is_forgotten &&
         cp_disk_cache_put(file->cache, key_at(file, offset, &key), bytes, &(cp_disk_object){0});
}

cp_byte_range cp_cached_file_align(const cp_cached_file *file, cp_byte_range range) {
  int64_t start = range.offset - range.offset % CP_CACHE_BLOCK_BYTES;
  int64_t end = range.offset + range.size;
  int64_t padding = (CP_CACHE_BLOCK_BYTES - end % CP_CACHE_BLOCK_BYTES) % CP_CACHE_BLOCK_BYTES;
  return (cp_byte_range){start, end + CP_MIN(padding, file->stored->size - end) - start};
}

cpaimon_status cp_cached_file_load(const cp_cached_file *file, cp_byte_range range, uint8_t *into,
                                   cp_byte_ranges *missing, cpaimon_error *error) {
  cp_buffer scratch = {0};
  cpaimon_status status = CPAIMON_OK;
  for (int64_t at = 0; at < range.size && status == CPAIMON_OK; at += CP_CACHE_BLOCK_BYTES) {
    int64_t offset = range.offset + at, size = CP_MIN(range.size - at, CP_CACHE_BLOCK_BYTES);
    cp_byte_range *last = missing->count > 0 ? &missing->items[missing->count - 1] : NULL;
    cp_bytes block;
    if (load(file, offset, &scratch, &block) && block.size == (size_t)size) {
      memcpy(into + at, block.data, block.size);
    } else if (last != NULL && offset - last->offset - last->size <= CP_WIDEST_JOINED_GAP) {
      last->size = offset + size - last->offset;
    } else {
      status = cp_byte_ranges_add(missing, offset, size, error);
    }
  }
  cp_buffer_destroy(&scratch);
  return status;
}

void cp_cached_file_store(const cp_cached_file *file, cp_byte_range range, const uint8_t *bytes) {
  for (int64_t at = 0; at < range.size; at += CP_CACHE_BLOCK_BYTES) {
    size_t size = (size_t)CP_MIN(range.size - at, CP_CACHE_BLOCK_BYTES);
    if (!store(file, range.offset + at, cp_bytes_of(bytes + at, size))) return;
  }
}

cpaimon_status cp_cached_file_read(const cp_cached_file *file, const cp_range_read *read,
                                   cpaimon_error *error) {
  cp_byte_range range =
      cp_cached_file_align(file, (cp_byte_range){read->offset, (int64_t)read->size});
  uint8_t *blocks = CP_TRY_ALLOC(malloc((size_t)range.size), error);
  cp_byte_ranges missing = {0};
  cpaimon_status status;
  CP_TRY_OR(done, cp_cached_file_load(file, range, blocks, &missing, error));
  for (size_t i = 0; i < missing.count; i++) {
    cp_byte_range gap = missing.items[i];
    cp_range_read request = {file->stored, gap.offset, (size_t)gap.size,
                             blocks + (gap.offset - range.offset), read->monitor};
    CP_TRY_OR(done, cp_io_read_range(file->io, &request, error));
    cp_cached_file_store(file, gap, request.into);
  }
  memcpy(read->into, blocks + (read->offset - range.offset), read->size);

done:
  free(missing.items);
  free(blocks);
  return status;
}

bool cp_cached_file_load_whole(const cp_cached_file *file, uint8_t **data, size_t *size) {
  cp_buffer scratch = {0};
  cp_bytes bytes;
  uint8_t *copy = load(file, WHOLE_FILE, &scratch, &bytes) ? cp_alloc(NULL, bytes.size) : NULL;
  if (copy != NULL) {
    cp_copy(copy, bytes.data, bytes.size);
    *data = copy;
    *size = bytes.size;
  }
  cp_buffer_destroy(&scratch);
  return copy != NULL;
}

void cp_cached_file_store_whole(const cp_cached_file *file, cp_bytes bytes) {
  store(file, WHOLE_FILE, bytes);
}

void cp_cached_file_forget(cp_cached_file *file) {
  /* A damaged manifest may claim any size. */
  const int64_t most_bytes = INT64_C(64) << 30;
  if (atomic_exchange(&file->is_forgotten, true)) return;
  block_key key;
  cp_disk_cache_remove(file->cache, key_at(file, WHOLE_FILE, &key));
  for (int64_t at = 0; at < CP_MIN(file->stored->size, most_bytes); at += CP_CACHE_BLOCK_BYTES) {
    cp_disk_cache_remove(file->cache, key_at(file, at, &key));
  }
}
