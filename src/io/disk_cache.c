/* The file has a header, an index of slots, and then the ring. An object is its key and then its
 * value, cut into frames that each end with a checksum. Numbers are in the machine's byte order. */
#include "io/disk_cache.h"

#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/platform/disk/change.h"
#include "base/platform/disk/private.h"
#include "base/platform/environment.h"
#include "base/platform/lock.h"
#include "base/platform/random.h"
#include "base/platform/scratch.h"

#define FILE_NAME "cpaimon-cache-1" /* With the format's version. */

enum {
  FRAME_BYTES = 1024,
  FRAME_DATA = FRAME_BYTES - sizeof(uint64_t),
  FRAMES_PER_WRITE = 256,
  SLOTS_PER_SET = 8, /* A key may have any slot of one set. */
  BYTES_PER_SET = 128 << 10,
  LEAST_SETS = 16,
  MOST_SETS = 1 << 23
};

typedef struct header {
  uint64_t sets;
  int64_t next_offset;
  uint64_t next_serial;
  uint64_t checksum;
} header;

typedef struct slot {
  uint64_t key_hash;
  uint64_t serial; /* 0 if the slot is empty. */
  int64_t offset;
  uint64_t size;
} slot;

typedef slot slot_set[SLOTS_PER_SET];

struct cp_disk_cache {
  int64_t capacity;
  bool is_shared;
  atomic_int descriptor; /* -1 until a nameless file is needed. */
  cp_scratch *nameless;
};

/* A file's lock belongs to the process, so its threads need one of their own. */
static cp_mutex header_lock;

static uint64_t checksum(uint64_t seed, const void *data, size_t size) {
  return crc64_ecma_refl(seed, data, size);
}

static bool read_at(const cp_disk_cache *cache, int64_t offset, void *into, size_t size) {
  size_t filled;
  return cp_file_read_at(cache->descriptor, FILE_NAME, offset, size, into, &filled, NULL) ==
             CPAIMON_OK &&
         filled == size;
}

static bool write_at(const cp_disk_cache *cache, int64_t offset, const void *data, size_t size) {
  return cp_file_write_at(cache->descriptor, FILE_NAME, offset, cp_bytes_of(data, size), NULL) ==
         CPAIMON_OK;
}

cpaimon_status cp_disk_cache_open(const char *directory, int64_t capacity, cp_disk_cache **out,
                                  cpaimon_error *error) {
  int descriptor = -1;
  if (directory != NULL) {
    char resolved[CP_PATH_SIZE], path[CP_PATH_SIZE];
    if (directory[0] == '\0' || strstr(directory, "://") != NULL) {
      return cp_fail(error, CPAIMON_INVALID, "a cache's directory must be a path on local disk");
    }
    const char *base = NULL;
    if (strncmp(directory, "~/", 2) == 0 && (base = cp_trusted_variable("HOME")) != NULL) {
      directory += 2; /* A shell leaves it as it is after an equals sign. */
    } else if (directory[0] != '/' && cp_working_directory(path)) {
      base = path;
    }
    int length = snprintf(resolved, sizeof resolved, "%s%s%s", base != NULL ? base : "",
                          base != NULL ? "/" : "", directory);
    if (length >= CP_PATH_SIZE)
      return cp_fail(error, CPAIMON_INVALID, "the cache's directory has too long a path");
    CP_TRY(CP_IN_CONTEXT(cp_private_file_open(resolved, FILE_NAME, path, &descriptor, error), error,
                         "cannot open the cache"));
    cp_private_file_limit(descriptor, capacity);
  }
  cp_disk_cache *cache =
      CP_TRY_ALLOC_ELSE(calloc(1, sizeof *cache), cp_descriptor_close(descriptor), error);
  cache->capacity = capacity;
  cache->is_shared = directory != NULL;
  cache->descriptor = descriptor;
  *out = cache;
  return CPAIMON_OK;
}

void cp_disk_cache_close(cp_disk_cache *cache) {
  if (cache == NULL) return;
  /* Closing any descriptor of a file gives up the process's lock on it. */
  cp_lock(&header_lock);
  if (cache->is_shared) cp_descriptor_close(cache->descriptor);
  cp_unlock(&header_lock);
  cp_scratch_close(cache->nameless);
  free(cache);
}

bool cp_disk_cache_is_shared(const cp_disk_cache *cache) { return cache->is_shared; }

/* The header and the index. */

static int64_t set_offset(uint64_t set) { return FRAME_BYTES + (int64_t)(set * sizeof(slot_set)); }

static int64_t ring_offset(const header *head) {
  return (set_offset(head->sets) + FRAME_BYTES - 1) / FRAME_BYTES * FRAME_BYTES;
}

/* Another process may have another capacity. Its index serves if that fits. */
static bool read_header(const cp_disk_cache *cache, header *out) {
  return read_at(cache, 0, out, sizeof *out) &&
         out->checksum == checksum(1, out, offsetof(header, checksum)) && out->sets >= LEAST_SETS &&
         out->sets <= MOST_SETS && ring_offset(out) <= cache->capacity / 4;
}

/* Serials start anywhere, so that a lost header does not bring an old object's checksums back. */
static bool make_header(const cp_disk_cache *cache, header *out) {
  *out = (header){(uint64_t)CP_MIN(CP_MAX(cache->capacity / BYTES_PER_SET, LEAST_SETS), MOST_SETS)};
  out->next_offset = ring_offset(out);
  if (cp_random_bytes(&out->next_serial, sizeof out->next_serial, NULL) != CPAIMON_OK) return false;
  out->next_serial = out->next_serial / 2 + 1;
  return out->next_offset <= cache->capacity / 4;
}

static bool take_room(const cp_disk_cache *cache, int64_t size, header *head, cp_disk_object *out) {
  if (!read_header(cache, head) && !make_header(cache, head)) return false;
  bool fits = head->next_offset >= ring_offset(head) && head->next_offset <= cache->capacity - size;
  out->offset = fits ? head->next_offset : ring_offset(head);
  out->serial = head->next_serial++;
  head->next_offset = out->offset + size;
  head->checksum = checksum(1, head, offsetof(header, checksum));
  return write_at(cache, 0, head, sizeof *head);
}

static bool reserve(cp_disk_cache *cache, int64_t size, header *head, cp_disk_object *out) {
  if (size > cache->capacity / 2) return false;
  cp_lock(&header_lock);
  if (cache->descriptor < 0 && cp_scratch_open(NULL, &cache->nameless, NULL) == CPAIMON_OK) {
    cache->descriptor = cp_scratch_descriptor(cache->nameless);
  }
  bool is_locked = cache->descriptor >= 0 && cp_private_file_lock(cache->descriptor);
  bool has_room = is_locked && take_room(cache, size, head, out);
  if (is_locked) cp_private_file_unlock(cache->descriptor);
  cp_unlock(&header_lock);
  return has_room;
}

/* What lies past the file's end is empty. */
static int64_t read_set(const cp_disk_cache *cache, const header *head, uint64_t key_hash,
                        slot_set set) {
  int64_t offset = set_offset(key_hash % head->sets);
  if (!read_at(cache, offset, set, sizeof(slot_set))) memset(set, 0, sizeof(slot_set));
  return offset;
}

/* Takes the key's own slot, or else the oldest. Two writers may take the same, which loses one. */
static bool add_to_index(const cp_disk_cache *cache, const header *head, const slot *added) {
  slot_set set;
  int64_t offset = read_set(cache, head, added->key_hash, set);
  size_t chosen = 0;
  for (size_t i = 1; i < SLOTS_PER_SET && set[chosen].key_hash != added->key_hash; i++) {
    /* A serial above the newest is left from before the header was lost, and wraps to a great age.
     */
    if (set[i].key_hash == added->key_hash || added->serial + UINT32_MAX - set[i].serial >
                                                  added->serial + UINT32_MAX - set[chosen].serial) {
      chosen = i;
    }
  }
  return write_at(cache, offset + (int64_t)(chosen * sizeof(slot)), added, sizeof *added);
}

/* Frames. */

static size_t frames_for(size_t size) { return (size + FRAME_DATA - 1) / FRAME_DATA; }

static uint64_t frame_checksum(const cp_disk_object *object, size_t number, const uint8_t *frame) {
  const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
  /* The key counts too, since a power cut may take the header back to a serial that was used. */
  uint64_t seed = (object->serial * odd + object->key_hash) * odd + object->key_size;
  seed = (seed * odd + object->size) * odd + number;
  return checksum(seed, frame, FRAME_DATA);
}

static void fill_frame(const cp_disk_object *object, size_t number, cp_bytes key, cp_bytes value,
                       uint8_t *frame) {
  size_t at = number * FRAME_DATA, filled = 0;
  if (at < key.size) {
    filled = CP_MIN(key.size - at, (size_t)FRAME_DATA);
    memcpy(frame, key.data + at, filled);
  }
  size_t first = CP_MAX(at, key.size) - key.size,
         count = CP_MIN(value.size - first, FRAME_DATA - filled);
  if (count > 0) memcpy(frame + filled, value.data + first, count);
  memset(frame + filled + count, 0, FRAME_DATA - filled - count);
  uint64_t sum = frame_checksum(object, number, frame);
  memcpy(frame + FRAME_DATA, &sum, sizeof sum);
}

bool cp_disk_cache_put(cp_disk_cache *cache, cp_bytes key, cp_bytes value, cp_disk_object *out) {
  size_t frames = frames_for(key.size + value.size);
  header head;
  *out = (cp_disk_object){
      .key_hash = checksum(0, key.data, key.size), .key_size = key.size, .size = value.size};
  if (!reserve(cache, (int64_t)(frames * FRAME_BYTES), &head, out)) return false;
  uint8_t *buffer = malloc(CP_MIN(frames, (size_t)FRAMES_PER_WRITE) * FRAME_BYTES + 1);
  bool is_written = buffer != NULL;
  for (size_t first = 0; first < frames && is_written; first += FRAMES_PER_WRITE) {
    size_t count = CP_MIN(frames - first, (size_t)FRAMES_PER_WRITE);
    for (size_t i = 0; i < count; i++)
      fill_frame(out, first + i, key, value, buffer + i * FRAME_BYTES);
    is_written =
        write_at(cache, out->offset + (int64_t)(first * FRAME_BYTES), buffer, count * FRAME_BYTES);
  }
  free(buffer);
  return is_written &&
         add_to_index(cache, &head, &(slot){out->key_hash, out->serial, out->offset, value.size});
}

/* `offset` counts from the key's start. */
static bool read_frames(const cp_disk_cache *cache, const cp_disk_object *object, size_t offset,
                        size_t size, cp_buffer *scratch, cp_bytes *out) {
  size_t first = offset / FRAME_DATA, count = frames_for(offset + size) - first;
  cp_buffer_truncate(scratch, 0);
  uint8_t *frames = (uint8_t *)cp_buffer_extend(scratch, count * FRAME_BYTES);
  if (frames == NULL) cp_buffer_destroy(scratch);
  if (frames == NULL || !read_at(cache, object->offset + (int64_t)(first * FRAME_BYTES), frames,
                                 count * FRAME_BYTES)) {
    return false;
  }
  for (size_t i = 0; i < count; i++) {
    const uint8_t *frame = frames + i * FRAME_BYTES;
    uint64_t sum = frame_checksum(object, first + i, frame);
    if (memcmp(frame + FRAME_DATA, &sum, sizeof sum) != 0) return false;
    if (i > 0) memmove(frames + i * FRAME_DATA, frame, FRAME_DATA);
  }
  *out = cp_bytes_of(frames + offset % FRAME_DATA, size);
  return true;
}

bool cp_disk_cache_read(const cp_disk_cache *cache, const cp_disk_object *object, size_t offset,
                        size_t size, cp_buffer *scratch, cp_bytes *out) {
  return offset <= object->size && size <= object->size - offset &&
         read_frames(cache, object, object->key_size + offset, size, scratch, out);
}

/* A header that another writer is changing may be torn. */
static bool read_header_unlocked(const cp_disk_cache *cache, header *out) {
  for (int tries = 0; tries < 2 && cache->descriptor >= 0; tries++) {
    if (read_header(cache, out)) return true;
  }
  return false;
}

void cp_disk_cache_remove(cp_disk_cache *cache, cp_bytes key) {
  header head;
  if (!read_header_unlocked(cache, &head)) return;
  uint64_t key_hash = checksum(0, key.data, key.size);
  slot_set set;
  int64_t offset = read_set(cache, &head, key_hash, set);
  for (size_t i = 0; i < SLOTS_PER_SET; i++) {
    if (set[i].key_hash == key_hash)
      write_at(cache, offset + (int64_t)(i * sizeof(slot)), &(slot){0}, sizeof(slot));
  }
}

bool cp_disk_cache_find(cp_disk_cache *cache, cp_bytes key, cp_disk_object *out) {
  header head;
  if (!read_header_unlocked(cache, &head)) return false;
  uint64_t key_hash = checksum(0, key.data, key.size);
  slot_set set;
  read_set(cache, &head, key_hash, set);
  cp_buffer scratch = {0};
  bool is_found = false;
  for (const slot *next = set; next < set + SLOTS_PER_SET && !is_found; next++) {
    if (next->key_hash != key_hash || next->offset <= 0 || next->offset > INT64_MAX / 4 ||
        next->size > INT64_MAX / 4)
      continue;
    *out = (cp_disk_object){next->offset, next->serial, key_hash, key.size, (size_t)next->size};
    cp_bytes stored;
    is_found =
        read_frames(cache, out, 0, key.size, &scratch, &stored) && cp_bytes_equal(stored, key);
  }
  cp_buffer_destroy(&scratch);
  return is_found;
}
