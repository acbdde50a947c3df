#include "meta/manifest/decoder.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/varint.h"
#include "format/avro/encoding.h"
#include "format/varint.h"

typedef struct cp_decode_step {
  uint8_t kind;    /* A cp_member_kind, or UNKNOWN_FIELD. */
  int8_t null_tag; /* The byte that says null; -1 if the field has no tag. */
  int8_t item_null_branch;
  bool is_required;
  uint16_t offset;
  uint16_t inner_steps; /* Of a GROUP. */
  union {
    const cp_avro_type *type; /* Of RECORDS or an unknown field. */
    const cp_member *members; /* Of a GROUP. */
  };
} step;

enum { UNKNOWN_FIELD = CP_MEMBER_GROUP + 1, MAX_STEPS = 4096 };
/* The two branches of a union, as zigzag numbers, differ in this bit alone. */
enum { TAG_BIT = 2 };

typedef struct step_list {
  step *items;
  size_t count;
  size_t capacity;
  size_t head_count;
} step_list;

static bool is_number(const cp_avro_type *type) {
  return type->kind == CP_AVRO_INT || type->kind == CP_AVRO_LONG;
}

static bool is_bytes(const cp_avro_type *type) {
  return type->kind == CP_AVRO_BYTES || type->kind == CP_AVRO_STRING;
}

static bool has_shape(const cp_avro_type *type, cp_member_kind kind, int *item_null_branch) {
  if (kind == CP_MEMBER_NUMBER) return is_number(type);
  if (kind == CP_MEMBER_BYTES) return is_bytes(type);
  if (kind == CP_MEMBER_GROUP) return type->kind == CP_AVRO_RECORD;
  if (type->kind != CP_AVRO_ARRAY) return false;
  const cp_avro_type *item = cp_avro_without_null(type->children[0].type, item_null_branch);
  if (kind == CP_MEMBER_NUMBERS) return is_number(item);
  return kind == CP_MEMBER_TEXTS ? is_bytes(item) : item->kind == CP_AVRO_RECORD;
}

static CP_STATUS add_step(step_list *steps, step next, cpaimon_error *error) {
  if (steps->count == MAX_STEPS) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "its records are past the limit of %d fields",
                   MAX_STEPS);
  }
  CP_TRY(CP_LIST_MAKE_ROOM(steps, error));
  steps->items[steps->count++] = next;
  return CPAIMON_OK;
}

static CP_STATUS require_fields(const cp_avro_type *record, const cp_member *members,
                                cpaimon_error *error) {
  for (const cp_member *member = members; member->name != NULL; member++) {
    bool is_missing = member->is_required;
    for (size_t i = 0; i < record->child_count && is_missing; i++) {
      is_missing = strcmp(record->children[i].name, member->name) != 0;
    }
    if (is_missing) return cp_fail(error, CPAIMON_CORRUPT, "it lacks the field %s", member->name);
  }
  return CPAIMON_OK;
}

static CP_STATUS add_member(step_list *steps, const cp_avro_type *declared, const cp_member *member,
                            size_t base, int depth, cpaimon_error *error);

static CP_STATUS add_fields(step_list *steps, const cp_avro_type *record, const cp_member *members,
                            size_t base, int depth, cpaimon_error *error) {
  CP_TRY(require_fields(record, members, error));
  for (size_t i = 0; i < record->child_count; i++) {
    const cp_avro_field *field = &record->children[i];
    const cp_member *member = members;
    while (member->name != NULL && strcmp(member->name, field->name) != 0) member++;
    if (member->name == NULL || (field->type->kind == CP_AVRO_NULL && !member->is_required)) {
      CP_TRY(add_step(steps, (step){UNKNOWN_FIELD, -1, .type = field->type}, error));
      continue;
    }
    CP_TRY(add_member(steps, field->type, member, base, depth, error));
    if (depth == 1 && member->is_required && member->kind != CP_MEMBER_GROUP) {
      steps->head_count = steps->count;
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS add_member(step_list *steps, const cp_avro_type *declared, const cp_member *member,
                            size_t base, int depth, cpaimon_error *error) {
  int null_branch, item_null_branch = -1;
  const cp_avro_type *type = cp_avro_without_null(declared, &null_branch);
  if (!has_shape(type, member->kind, &item_null_branch)) {
    return cp_fail(error, CPAIMON_CORRUPT, "%s has the unexpected Avro type %s", member->name,
                   cp_avro_kind_name(type->kind));
  }
  size_t offset = base + member->offset;
  step next = {member->kind,     null_branch < 0 ? -1 : null_branch * TAG_BIT,
               item_null_branch, member->is_required,
               offset,           .type = type};
  if (member->kind != CP_MEMBER_GROUP) return add_step(steps, next, error);
  if (null_branch < 0) return add_fields(steps, type, member->members, offset, depth + 1, error);

  size_t position = steps->count;
  next.members = member->members;
  CP_TRY(add_step(steps, next, error));
  CP_TRY(add_fields(steps, type, member->members, offset, depth + 1, error));
  steps->items[position].inner_steps = steps->count - position - 1;
  return CPAIMON_OK;
}

cpaimon_status cp_record_decoder_create(cp_arena *arena, const cp_avro_type *schema,
                                        const cp_member *layout, cp_record_decoder *out,
                                        cpaimon_error *error) {
  const cp_member whole = {"a record", CP_MEMBER_GROUP, 0, true, layout};
  step_list steps = {0};
  cpaimon_status status;
  CP_TRY_OR(done, add_member(&steps, schema, &whole, 0, 0, error));
  step *kept = CP_ARENA_NEW(arena, step, steps.count);
  if (kept == NULL) {
    status = cp_fail_no_memory(error);
    goto done;
  }
  cp_copy(kept, steps.items, steps.count * sizeof *kept);
  int null_branch;
  *out = (cp_record_decoder){cp_avro_without_null(schema, &null_branch), kept, steps.count,
                             steps.head_count};
done:
  free(steps.items);
  return status;
}

bool cp_record_decoder_has_pair(const cp_record_decoder *decoder, size_t first, size_t second) {
  for (const step *s = decoder->steps; s + 1 < decoder->steps + decoder->step_count; s++) {
    if (s[0].kind == CP_MEMBER_NUMBER && s[0].offset == first) {
      return s[1].kind == CP_MEMBER_NUMBER && s[1].offset == second && s[1].null_tag < 0;
    }
  }
  return false;
}

static inline void clear_member(uint8_t kind, void *member) {
  if (kind == CP_MEMBER_NUMBER) {
    *(int64_t *)member = CP_ABSENT;
  } else if (kind == CP_MEMBER_BYTES) {
    *(cp_bytes *)member = (cp_bytes){0};
  } else {
    *(cp_encoded_list *)member = (cp_encoded_list){0};
  }
}

void cp_record_clear(const cp_member *layout, void *out) {
  for (const cp_member *member = layout; member->name != NULL; member++) {
    void *target = (uint8_t *)out + member->offset;
    if (member->kind == CP_MEMBER_GROUP) {
      cp_record_clear(member->members, target);
    } else {
      clear_member(member->kind, target);
    }
  }
}

/* The readers below may pass the end by a few bytes, and their caller then notices. */

/* Longer numbers take no branch on their length, which would be hard to predict. */
CP_INLINE int64_t read_number(const uint8_t **at) {
  uint64_t word = cp_load_u64le(*at);
  if ((word & 0x80) == 0) {
    *at += 1;
    return cp_unzigzag(word & 0x7f);
  }
  uint64_t stops = ~word & UINT64_C(0x8080808080808080);
  if (CP_UNLIKELY(stops == 0)) {
    const uint8_t *after = *at; /* A copy, so that the position can stay in a register. */
    uint64_t value = cp_varint_get(&after);
    *at = after;
    return cp_unzigzag(value);
  }
  size_t size = (size_t)__builtin_ctzll(stops) / 8 + 1;
  *at += size;
  return cp_unzigzag(cp_varint_value(*at - size, size));
}

/* A field's size is much the same from record to record, so here a branch on its length pays. */
CP_INLINE int64_t read_size(const uint8_t **at) {
  const uint8_t *bytes = *at;
  if (bytes[0] < 0x80 || bytes[1] >= 0x80) return read_number(at);
  *at += 2;
  return cp_unzigzag((bytes[0] & 0x7fU) | (uint64_t)bytes[1] << 7);
}

/* Whether four numbers of one byte each come next, none of them null. Counts of nulls are so. */
CP_INLINE bool has_four_short_items(const uint8_t *at, int null_branch) {
  uint64_t tags = null_branch == 0 ? TAG_BIT * UINT64_C(0x0001000100010001) : 0;
  return (cp_load_u64le(at) & UINT64_C(0x80ff80ff80ff80ff)) == tags;
}

CP_INLINE bool read_bytes(const uint8_t **at, const uint8_t *end, cp_bytes *out) {
  int64_t size = read_size(at);
  if (CP_UNLIKELY(size < 0 || size > end - *at)) return false;
  *out = cp_bytes_of(*at, (size_t)size);
  *at += size;
  return true;
}

CP_INLINE bool skip_list(const uint8_t **at, const uint8_t *end, int null_branch, bool of_texts) {
  for (;;) {
    int64_t count = read_number(at);
    if (count == 0) return true;
    if (CP_UNLIKELY(count < 0)) {
      if (count == INT64_MIN) return false;
      count = -count;
      read_number(at);
    }
    for (; count > 0; count--) {
      if (CP_UNLIKELY(*at >= end)) return false;
      if (!of_texts && null_branch >= 0 && count >= 4 && has_four_short_items(*at, null_branch)) {
        *at += 8;
        count -= 3;
        continue;
      }
      if (null_branch >= 0) {
        uint8_t tag = *(*at)++;
        if (tag == null_branch * TAG_BIT) continue;
        if (CP_UNLIKELY((tag & ~TAG_BIT) != 0)) return false;
      }
      cp_bytes text;
      if (!of_texts) {
        read_number(at);
      } else if (!read_bytes(at, end, &text)) {
        return false;
      }
    }
  }
}

static const uint8_t *skip_any(const uint8_t *at, const uint8_t *end, const cp_avro_type *type) {
  cp_cursor cursor = {at, end};
  return at <= end && cp_avro_skip(&cursor, type) ? cursor.at : NULL;
}

/* With `stores` false it only moves on, and the compiler drops the work of forming values. */
CP_INLINE bool run(const step *s, const step *last, cp_cursor *cursor, uint8_t *out, bool stores) {
  const uint8_t *at = cursor->at, *end = cursor->end;
  for (; s < last; s++) {
    if (CP_UNLIKELY(at > end)) return false;
    void *member = stores ? out + s->offset : NULL;
    if (s->null_tag >= 0) {
      uint8_t tag = *at++;
      if (tag == s->null_tag) {
        if (CP_UNLIKELY(s->is_required)) return false;
        if (s->kind == CP_MEMBER_GROUP) {
          if (stores) cp_record_clear(s->members, member);
          s += s->inner_steps;
        } else if (stores) {
          clear_member(s->kind, member);
        }
        continue;
      }
      if (CP_UNLIKELY((tag & ~TAG_BIT) != 0)) return false;
    }
    if (s->kind == CP_MEMBER_NUMBER) {
      int64_t number = read_number(&at);
      if (stores) *(int64_t *)member = number;
    } else if (s->kind == CP_MEMBER_BYTES) {
      cp_bytes bytes;
      if (!read_bytes(&at, end, &bytes)) return false;
      if (stores) *(cp_bytes *)member = bytes;
    } else if (s->kind != CP_MEMBER_GROUP) {
      const uint8_t *start = at;
      if (s->kind == CP_MEMBER_NUMBERS) {
        if (!skip_list(&at, end, s->item_null_branch, false)) return false;
      } else if (s->kind == CP_MEMBER_TEXTS) {
        if (!skip_list(&at, end, s->item_null_branch, true)) return false;
      } else if ((at = skip_any(at, end, s->type)) == NULL) {
        return false;
      }
      if (stores && s->kind != UNKNOWN_FIELD) {
        *(cp_encoded_list *)member =
            (cp_encoded_list){cp_bytes_of(start, (size_t)(at - start)), 0, s->item_null_branch};
      }
    }
  }
  if (CP_UNLIKELY(at > end)) return false;
  cursor->at = at;
  return true;
}

bool cp_record_decode_head(const cp_record_decoder *decoder, cp_cursor *cursor, void *out) {
  return run(decoder->steps, decoder->steps + decoder->head_count, cursor, out, true);
}

bool cp_record_decode_rest(const cp_record_decoder *decoder, cp_cursor *cursor, void *out) {
  return run(decoder->steps + decoder->head_count, decoder->steps + decoder->step_count, cursor,
             out, true);
}

bool cp_record_skip_rest(const cp_record_decoder *decoder, cp_cursor *cursor) {
  return run(decoder->steps + decoder->head_count, decoder->steps + decoder->step_count, cursor,
             NULL, false);
}

bool cp_record_decode(const cp_record_decoder *decoder, cp_cursor *cursor, void *out) {
  return cp_record_decode_head(decoder, cursor, out) && cp_record_decode_rest(decoder, cursor, out);
}

cpaimon_status cp_record_detach(const cp_member *layout, void *record, cp_arena *arena,
                                cpaimon_error *error) {
  for (const cp_member *member = layout; member->name != NULL; member++) {
    void *target = (uint8_t *)record + member->offset;
    if (member->kind == CP_MEMBER_GROUP) {
      CP_TRY(cp_record_detach(member->members, target, arena, error));
    } else if (member->kind != CP_MEMBER_NUMBER && member->kind != CP_MEMBER_RECORDS) {
      cp_bytes *bytes = target; /* Which a list begins with. */
      if (bytes->data == NULL) continue;
      bytes->data = (const uint8_t *)cp_arena_copy(arena, *bytes);
      if (bytes->data == NULL) return cp_fail_no_memory(error);
    }
  }
  return CPAIMON_OK;
}
