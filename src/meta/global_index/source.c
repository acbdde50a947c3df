/* The numbers are big-endian. */
#include "meta/global_index/source.h"

#include "meta/snapshot.h"

enum { EVOLUTION_MAGIC = 0x44454958, VERSION = 1 };

bool cp_index_source_snapshot(cp_bytes source, int64_t *out) {
  cp_cursor cursor = cp_cursor_over(source);
  uint32_t magic, version;
  uint64_t id = 0;
  if (source.size > 0 && (!cp_cursor_u32be(&cursor, &magic) || magic != EVOLUTION_MAGIC ||
                          !cp_cursor_u32be(&cursor, &version) || version != VERSION ||
                          !cp_cursor_u64be(&cursor, &id) || id > CP_MAX_SNAPSHOT_ID)) {
    return false;
  }
  *out = (int64_t)id;
  return cp_cursor_left(&cursor) == 0;
}

/* A version, a level, and the name and rows of each file, in the order that the index numbers. */
bool cp_index_source_find_file(cp_bytes source, int64_t index_rows, cp_bytes name, int64_t rows,
                               int64_t *out) {
  cp_cursor cursor = cp_cursor_over(source);
  uint32_t version, level, count;
  if (!cp_cursor_u32be(&cursor, &version) || version != VERSION ||
      !cp_cursor_u32be(&cursor, &level) || !cp_cursor_u32be(&cursor, &count)) {
    return false;
  }
  int64_t total = 0;
  for (*out = -1; count > 0; count--) {
    uint16_t size;
    cp_bytes own_name;
    uint64_t own_rows;
    if (!cp_cursor_u16be(&cursor, &size) || !cp_cursor_take(&cursor, size, &own_name) ||
        !cp_cursor_u64be(&cursor, &own_rows) || own_rows > (uint64_t)(index_rows - total)) {
      return false;
    }
    if ((int64_t)own_rows == rows && cp_bytes_equal(own_name, name)) *out = total;
    total += (int64_t)own_rows;
  }
  return cp_cursor_left(&cursor) == 0 && total == index_rows;
}
