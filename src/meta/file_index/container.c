/* The container of a data file's indexes: finding those of a column, and combining their answers.
 */
#include "meta/file_index.h"
#include "meta/file_index/index.h"

static const uint64_t MAGIC = 1493475289347502;
static const uint32_t NO_BODY = UINT32_MAX;
enum { VERSION = 1 };

static const struct index_kind {
  const char *name;
  cpaimon_status (*ask)(cp_cursor index, const cp_index_query *query, cp_index_answer *answer,
                        cpaimon_error *error);
} KINDS[] = {
    {"bloom-filter", cp_bloom_filter_ask},
    {"bitmap", cp_bitmap_index_ask},
    {"bsi", cp_bsi_index_ask},
    {"range-bitmap", cp_range_bitmap_ask},
};

typedef struct container {
  cp_bytes bytes;
  uint32_t column_count;
  cp_cursor columns;
  int64_t rows;
} container;

static cpaimon_status fail_damaged(cpaimon_error *error) {
  return cp_fail(error, CPAIMON_CORRUPT, "the file index has a damaged header");
}

static bool read_name(cp_cursor *cursor, cp_bytes *out) {
  uint16_t size;
  return cp_cursor_u16be(cursor, &size) && cp_cursor_take(cursor, size, out);
}

/* Java's modified UTF-8 spells a character past U+FFFF as two surrogates, of three bytes each. */
static bool is_named(cp_bytes stored, const char *name) {
  cp_cursor wanted = cp_cursor_over(cp_bytes_of_text(name));
  for (size_t at = 0; at < stored.size;) {
    const uint8_t *unit = stored.data + at;
    uint8_t joined[4];
    cp_bytes piece = cp_bytes_of(unit, 1), found;
    if (unit[0] == 0xed && stored.size - at >= 6 && (unit[1] & 0xf0) == 0xa0) {
      unsigned plane = (unit[1] & 0x0fU) + 1;
      joined[0] = (uint8_t)(0xf0 | plane >> 2);
      joined[1] = (uint8_t)(0x80 | (plane & 3) << 4 | (unit[2] & 0x3c) >> 2);
      joined[2] = (uint8_t)(0x80 | (unit[2] & 3) << 4 | (unit[4] & 0x0f));
      joined[3] = unit[5];
      piece = cp_bytes_of(joined, sizeof joined);
    }
    at += piece.size == 1 ? 1 : 6;
    if (!cp_cursor_take(&wanted, piece.size, &found) || !cp_bytes_equal(piece, found)) return false;
  }
  return cp_cursor_left(&wanted) == 0;
}

static void settle(cp_index_answer *answer, bool is_empty) {
  cp_free(answer->bits);
  *answer = (cp_index_answer){.is_empty = is_empty};
}

/* Whether combining it with any other answer leaves it as it is. */
static bool is_final(const cp_index_answer *answer, cp_filter_op op) {
  return answer->bits == NULL && answer->is_empty == (op == CP_FILTER_AND);
}

/* By AND or OR. Takes the bits of `other`. */
static void combine(cp_index_answer *answer, cp_filter_op op, cp_index_answer other, size_t rows) {
  if (answer->bits != NULL && other.bits != NULL) {
    (op == CP_FILTER_AND ? cp_bits_and : cp_bits_or)(answer->bits, other.bits, rows);
    cp_free(other.bits);
  } else if (is_final(&other, op) || (answer->bits == NULL && !is_final(answer, op))) {
    cp_free(answer->bits);
    *answer = other;
  } else {
    cp_free(other.bits);
  }
  if (answer->bits != NULL && cp_bits_find(answer->bits, 0, rows, true) == rows) {
    settle(answer, true);
  }
}

static cpaimon_status narrow_by_index(cp_bytes kind_name, cp_bytes body,
                                      const cp_index_query *query, cp_index_answer *answer,
                                      cpaimon_error *error) {
  for (const struct index_kind *kind = KINDS; kind < KINDS + CP_COUNT_OF(KINDS); kind++) {
    if (!cp_bytes_equal(kind_name, cp_bytes_of_text(kind->name))) continue;
    cp_index_answer found = {0};
    cpaimon_status status = kind->ask(cp_cursor_over(body), query, &found, error);
    if (status != CPAIMON_OK) {
      cp_free(found.bits);
      cp_error_prefix(error, "the %s index of column '%s'", kind->name, query->leaf->path[0]->name);
      return status;
    }
    combine(answer, CP_FILTER_AND, found, (size_t)query->rows);
  }
  return CPAIMON_OK;
}

static cpaimon_status ask_leaf(const container *indexes, const cp_filter *leaf,
                               cp_index_answer *answer, cpaimon_error *error) {
  if (leaf->depth > 1) return CPAIMON_OK;
  cp_index_query query = {leaf, cp_filter_type(leaf), indexes->rows};
  cp_cursor list = indexes->columns;
  for (uint32_t column = 0; column < indexes->column_count; column++) {
    cp_bytes name, kind, body;
    uint32_t count, start, size;
    if (!read_name(&list, &name) || !cp_cursor_u32be(&list, &count)) return fail_damaged(error);
    bool is_wanted = is_named(name, leaf->path[0]->name);
    for (uint32_t i = 0; i < count; i++) {
      if (!read_name(&list, &kind) || !cp_cursor_u32be(&list, &start) ||
          !cp_cursor_u32be(&list, &size)) {
        return fail_damaged(error);
      }
      if (!is_wanted || start == NO_BODY || answer->is_empty) continue;
      cp_cursor at;
      if (!cp_index_seek(indexes->bytes, start, &at) || !cp_cursor_take(&at, size, &body)) {
        return cp_fail(error, CPAIMON_CORRUPT, "the file index is cut short");
      }
      CP_TRY(narrow_by_index(kind, body, &query, answer, error));
    }
    if (is_wanted) break;
  }
  return CPAIMON_OK;
}

/* The caller frees the answer's bits, also after a failure. */
static cpaimon_status ask(const container *indexes, const cp_filter *filter,
                          cp_index_answer *answer, cpaimon_error *error) {
  *answer =
      (cp_index_answer){.is_empty = filter->op == CP_FILTER_FALSE || filter->op == CP_FILTER_OR};
  if (cp_filter_is_leaf(filter)) return ask_leaf(indexes, filter, answer, error);
  for (size_t i = 0; i < filter->child_count && !is_final(answer, filter->op); i++) {
    cp_index_answer child;
    cpaimon_status status = ask(indexes, filter->children[i], &child, error);
    if (status != CPAIMON_OK) {
      cp_free(child.bits);
      return status;
    }
    combine(answer, filter->op, child, (size_t)indexes->rows);
  }
  return CPAIMON_OK;
}

cpaimon_status cp_file_index_evaluate(cp_bytes index, const cp_filter *filter, int64_t rows,
                                      uint64_t *candidates, bool *may_match, cpaimon_error *error) {
  *may_match = true;
  if (filter == NULL) return CPAIMON_OK;
  container indexes = {.bytes = index, .columns = cp_cursor_over(index), .rows = rows};
  uint64_t magic;
  uint32_t version, header_size;
  if (!cp_cursor_u64be(&indexes.columns, &magic) || magic != MAGIC ||
      !cp_cursor_u32be(&indexes.columns, &version)) {
    return fail_damaged(error);
  }
  if (version != VERSION) return CPAIMON_OK;
  if (!cp_cursor_u32be(&indexes.columns, &header_size) ||
      !cp_cursor_u32be(&indexes.columns, &indexes.column_count)) {
    return fail_damaged(error);
  }

  cp_index_answer answer;
  cpaimon_status status = ask(&indexes, filter, &answer, error);
  if (status == CPAIMON_OK) {
    *may_match = !answer.is_empty;
    if (candidates != NULL && answer.is_empty) cp_bits_fill(candidates, 0, (size_t)rows, false);
    if (candidates != NULL && answer.bits != NULL)
      cp_bits_and(candidates, answer.bits, (size_t)rows);
  }
  cp_free(answer.bits);
  return status;
}

cpaimon_status cp_file_index_list(cp_bytes index, cp_file_index_visitor visit, void *context,
                                  cpaimon_error *error) {
  cp_cursor list = cp_cursor_over(index);
  uint64_t magic;
  uint32_t version, header_size, column_count;
  if (!cp_cursor_u64be(&list, &magic) || magic != MAGIC || !cp_cursor_u32be(&list, &version) ||
      !cp_cursor_u32be(&list, &header_size) || !cp_cursor_u32be(&list, &column_count)) {
    return fail_damaged(error);
  }
  if (version != VERSION) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "the file index is of version %u", version);
  }
  for (uint32_t column = 0; column < column_count; column++) {
    cp_file_index_info info;
    uint32_t count, start;
    if (!read_name(&list, &info.column) || !cp_cursor_u32be(&list, &count)) {
      return fail_damaged(error);
    }
    for (uint32_t i = 0; i < count; i++) {
      if (!read_name(&list, &info.kind) || !cp_cursor_u32be(&list, &start) ||
          !cp_cursor_u32be(&list, &info.size)) {
        return fail_damaged(error);
      }
      info.is_empty = start == NO_BODY;
      CP_TRY(visit(context, &info, error));
    }
  }
  return CPAIMON_OK;
}
