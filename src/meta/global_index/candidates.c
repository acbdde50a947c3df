#include "meta/global_index/candidates.h"

#include "base/containers/interner.h"
#include "base/containers/roaring_union.h"
#include "expr/match/matcher.h"
#include "meta/global_index/key.h"
#include "meta/index/file_index.h"

/* Ends in the version of the candidates' layout and digest. */
static const char INDEX_KIND[] = "cpaimon-candidates-1";

static uint64_t add_number(uint64_t digest, uint64_t number) {
  const uint64_t pair[] = {digest, number};
  return cp_hash_bytes(cp_bytes_of(pair, sizeof pair));
}

static uint64_t add_value(uint64_t digest, const cp_type *type, const cp_value *value) {
  if (cp_type_is_string(type)) return add_number(digest, cp_hash_bytes(value->bytes));
  if (cp_type_is_float(type)) return add_number(digest, (uint64_t)cp_double_order(value->real));
  if (type->kind != CPAIMON_DECIMAL) return add_number(digest, (uint64_t)value->integer);
  return add_number(digest, cp_hash_bytes(cp_bytes_of(&value->decimal, sizeof value->decimal)));
}

uint64_t cp_candidates_digest(const cp_filter *filter) {
  if (filter == NULL) return 0;
  uint64_t digest = filter->op;
  if (!cp_filter_is_leaf(filter)) {
    for (size_t i = 0; i < filter->child_count; i++) {
      digest = add_number(digest, cp_candidates_digest(filter->children[i]));
    }
    return digest;
  }
  if (!cp_global_index_takes_leaf(filter)) return digest;
  const cp_type *type = cp_filter_type(filter);
  const int32_t column[] = {filter->path[0]->id, (int32_t)type->kind, type->precision, type->scale};
  digest = add_number(digest, cp_hash_bytes(cp_bytes_of(column, sizeof column)));
  if (filter->op == CP_FILTER_LIKE || filter->op == CP_FILTER_NOT_LIKE) {
    return add_number(digest, cp_pattern_digest(&filter->matcher->pattern));
  }
  for (size_t i = 0; i < filter->value_count; i++) {
    digest = add_value(digest, type, &filter->values[i]);
  }
  return digest;
}

void cp_candidates_write(uint64_t digest, const uint64_t *bits, size_t rows, cp_buffer *out) {
  cp_buffer_append(out, &digest, sizeof digest);
  cp_roaring_write_bits(bits, cp_bits_words(rows), out);
}

bool cp_candidates_open(cp_bytes candidates, uint64_t digest, int64_t rows, cp_roaring *out) {
  cp_cursor cursor = cp_cursor_over(candidates);
  uint64_t stored;
  return cp_cursor_u64le(&cursor, &stored) && stored == digest && cp_roaring_open(&cursor, out) &&
         out->end <= (uint64_t)rows;
}

void cp_candidates_wrap(cp_bytes candidates, cp_buffer *out) {
  cp_file_index_info info = {cp_bytes_of_text(""), cp_bytes_of_text(INDEX_KIND), 0,
                             (uint32_t)candidates.size};
  cp_file_index_write(&info, 1, candidates, out);
}

static CP_STATUS note_candidates(void *found, const cp_file_index_info *info,
                                 cpaimon_error *error) {
  (void)error;
  if (cp_bytes_equal(info->kind, cp_bytes_of_text(INDEX_KIND)))
    *(cp_file_index_info *)found = *info;
  return CPAIMON_OK;
}

bool cp_candidates_unwrap(cp_bytes index, cp_bytes *out) {
  cp_file_index_info found = {0};
  cp_cursor cursor = cp_cursor_over(index);
  return index.size > 0 && cp_file_index_list(index, note_candidates, &found, NULL) == CPAIMON_OK &&
         found.size > 0 && cp_cursor_skip(&cursor, found.start) &&
         cp_cursor_take(&cursor, found.size, out);
}
