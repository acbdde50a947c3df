/* The input is a series of steps, of four bytes each, that use a small disk cache and damage its
 * file. Whatever is then found must be what was stored, and the file must keep within its size. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "io/disk_cache.h"

enum { CAPACITY = 40 << 10, KEYS = 12, KEY_STEP = 100, VALUE_STEP = 700 };

/* Keys and values are ranges of this, which depend on the key's number alone. */
static uint8_t pattern[KEYS * VALUE_STEP + KEYS];
static cp_bytes key_of(size_t number) {
  return cp_bytes_of(pattern + number, number * KEY_STEP + 1);
}
static cp_bytes value_of(size_t number) {
  return cp_bytes_of(pattern + number, (KEYS - 1 - number) * VALUE_STEP);
}

static void check_range(cp_disk_cache *cache, const cp_disk_object *object, size_t number,
                        size_t offset) {
  cp_bytes value = value_of(number), found;
  cp_buffer scratch = {0};
  offset %= value.size + 1;
  if (cp_disk_cache_read(cache, object, offset, value.size - offset, &scratch, &found))
    FUZZ_REQUIRE(cp_bytes_equal(found, cp_bytes_of(value.data + offset, value.size - offset)));
  cp_buffer_destroy(&scratch);
}

static void take_step(cp_disk_cache *cache, int file, cp_disk_object *objects,
                      const uint8_t *step) {
  size_t number = step[1] % KEYS, place = cp_load_u16le(step + 2) % CAPACITY;
  uint8_t moved[1024];
  switch (step[0] % 8) {
    case 0:
    case 1:
      FUZZ_REQUIRE(cp_disk_cache_put(cache, key_of(number), value_of(number), &objects[number]));
      FUZZ_REQUIRE(cp_disk_cache_find(cache, key_of(number), &objects[number]));
      break;
    case 2: FUZZ_REQUIRE(pwrite(file, step + 1, 1, (off_t)place) == 1); break;
    case 3:
      FUZZ_REQUIRE(pwrite(file, step + 1, 1, (off_t)place % 5120) == 1);
      break; /* The index. */
    case 4: FUZZ_REQUIRE(ftruncate(file, (off_t)place) == 0); break;
    case 5:
      if (pread(file, moved, sizeof moved, (off_t)(step[1] % 40 * sizeof moved)) == sizeof moved)
        FUZZ_REQUIRE(
            pwrite(file, moved, sizeof moved, (off_t)(place / sizeof moved * sizeof moved)) > 0);
      break;
    default:
      if (objects[number].serial != 0) check_range(cache, &objects[number], number, place);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = (uint8_t)(i * i / 7 + i);
  char directory[] = "/tmp/cpaimon-fuzz-XXXXXX", path[128];
  cp_disk_cache *cache;
  FUZZ_REQUIRE(mkdtemp(directory) != NULL);
  FUZZ_REQUIRE(cp_disk_cache_open(directory, CAPACITY, &cache, NULL) == CPAIMON_OK);
  snprintf(path, sizeof path, "%s/cpaimon-cache-1-%u", directory, (unsigned)geteuid());
  int file = open(path, O_RDWR | O_CLOEXEC);
  FUZZ_REQUIRE(file >= 0 && unlink(path) == 0 && rmdir(directory) == 0);

  cp_disk_object objects[KEYS] = {0}, found;
  for (size_t at = 0; at + 4 <= size; at += 4) take_step(cache, file, objects, data + at);
  for (size_t number = 0; number < KEYS; number++) {
    if (!cp_disk_cache_find(cache, key_of(number), &found)) continue;
    FUZZ_REQUIRE(objects[number].serial != 0 && found.size == value_of(number).size);
    check_range(cache, &found, number, 0);
  }
  struct stat status;
  FUZZ_REQUIRE(fstat(file, &status) == 0 && status.st_size <= CAPACITY);
  close(file);
  cp_disk_cache_close(cache);
  return 0;
}
