/* The input is, each before a NUL: "btree" or "bitmap", a count of rows, and a ROW of the indexed
 * columns. Then a byte's count of blocks whose checksums are mended, each as two 16-bit numbers;
 * the manifest's keys, after a byte for their size; and the file. */
#include <isa-l/crc.h>

#include "fuzz/fuzz.h"
#include "meta/global_index/candidates.h"
#include "meta/global_index/search.h"
#include "meta/global_index/source.h"
#include "meta/schema/type_text.h"

enum { MAX_ROWS = 1 << 18 };

/* Those whose literals suit the first column's type are asked. */
static const char *const TESTS[] = {"IS NULL",     "IS NOT NULL", "= TRUE",     "IN (0, 14)",
                                    "> -3",        "= 'k3'",      "LIKE 'k1%'", "<= '1970-01-02'",
                                    "> '12:00:10'"};

static void ask(cp_index_search search, int64_t rows) {
  cp_index_hits hits = {rows};
  search.hits = &hits;
  bool is_done;
  if (cp_index_search_advance(&search, &is_done, NULL) == CPAIMON_OK && hits.bits != NULL) {
    size_t count = cp_bits_count(hits.bits, 0, (size_t)rows);
    FUZZ_REQUIRE(is_done && count == cp_bits_count(hits.bits, 0, 64 * cp_bits_words((size_t)rows)));
    cp_buffer written = {0}, wrapped = {0};
    uint64_t digest = cp_candidates_digest(search.query.filter);
    cp_candidates_write(digest, hits.bits, (size_t)rows, &written);
    cp_candidates_wrap(cp_buffer_bytes(&written), &wrapped);
    cp_bytes candidates;
    cp_roaring read;
    FUZZ_REQUIRE(cp_candidates_unwrap(cp_buffer_bytes(&wrapped), &candidates));
    FUZZ_REQUIRE(cp_candidates_open(candidates, digest, rows, &read) && read.cardinality == count);
    cp_buffer_destroy(&written);
    cp_buffer_destroy(&wrapped);
  }
  cp_index_search_end(&search);
  cp_free(hits.bits);
}

static void ask_all(cp_arena *arena, cp_index_search search, const cp_type *row) {
  for (size_t i = 0; i < row->child_count; i++) {
    if (!cp_global_index_takes_type(row->children[i].type)) return;
  }
  search.query = (cp_key_query){NULL, row->children, row->child_count};
  for (size_t i = 0; i < CP_COUNT_OF(TESTS); i++) {
    const char *text = cp_arena_format(arena, "`%s` %s", row->children->name, TESTS[i]);
    if (cp_filter_bind(arena, text, NULL, row, &search.query.filter, NULL) == CPAIMON_OK) {
      ask(search, search.file_rows);
    }
  }
}

static void mend_checksums(cp_bytes places, uint8_t *file, size_t size) {
  for (size_t at = 0; at < places.size; at += 4) {
    size_t offset = cp_load_u16le(places.data + at), length = cp_load_u16le(places.data + at + 2);
    if (offset + length + 5 > size) continue;
    uint32_t crc = crc32_gzip_refl(0, file + offset, length + 1);
    memcpy(file + offset + length + 1, &crc, sizeof crc);
  }
}

/* The whole input also serves as each of the smaller formats. */
static void read_small_formats(cp_bytes input) {
  int64_t found;
  cp_bytes candidates;
  cp_roaring rows;
  if (cp_index_source_snapshot(input, &found)) FUZZ_REQUIRE(found >= 0);
  if (cp_index_source_find_file(input, 30, cp_bytes_of_text("a"), 10, &found)) {
    FUZZ_REQUIRE(found >= -1 && found <= 20);
  }
  if (cp_candidates_unwrap(input, &candidates) && cp_candidates_open(candidates, 0, 30, &rows)) {
    FUZZ_REQUIRE(rows.cardinality <= 30);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  cp_bytes input = cp_bytes_of(data, size), places;
  read_small_formats(input);
  bool is_btree = cp_bytes_equal(fuzz_take_part(&input), cp_bytes_of_text("btree"));
  cp_index_search search = {is_btree ? CP_GLOBAL_BTREE : CP_GLOBAL_BITMAP};
  if (!cp_parse_int64(fuzz_take_part(&input), &search.file_rows) || search.file_rows < 1 ||
      search.file_rows > MAX_ROWS) {
    return 0;
  }
  cp_arena arena = {0};
  const char *type = cp_arena_copy(&arena, fuzz_take_part(&input));
  const cp_type *row;
  cp_cursor rest = cp_cursor_over(input);
  uint8_t count;
  if (cp_cursor_u8(&rest, &count) && cp_cursor_take(&rest, 4 * (uint64_t)count, &places) &&
      cp_cursor_u8(&rest, &count) && cp_cursor_take(&rest, count, &search.meta) &&
      cp_type_parse(&arena, type, 0, &row, NULL) == CPAIMON_OK && row->kind == CPAIMON_ROW &&
      row->child_count >= 1 && row->child_count <= (is_btree ? CP_MOST_KEY_COLUMNS : 1)) {
    size_t file_size = cp_cursor_left(&rest);
    uint8_t *file = (uint8_t *)cp_arena_copy(&arena, cp_bytes_of(rest.at, file_size));
    mend_checksums(places, file, file_size);
    FUZZ_REQUIRE(cp_source_from_bytes("index", cp_bytes_of(file, file_size), &search.source,
                                      NULL) == CPAIMON_OK);
    ask_all(&arena, search, row);
    cp_source_close(search.source);
  }
  cp_arena_destroy(&arena);
  return 0;
}
