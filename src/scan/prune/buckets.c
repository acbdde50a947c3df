#include "scan/prune/buckets.h"

#include <math.h>
#include <stdlib.h>

#include "base/containers/array.h"
#include "column/text/characters.h"
#include "expr/match/matcher.h"
#include "meta/field_list.h"
#include "table/bucket_hash.h"

enum { MEMO_ANSWERS = 16 };

/* Gives NULL for a key that names an unknown column, which not every writer refuses. */
static CP_STATUS find_key(cp_arena *arena, const cp_schema *schema, const cp_text_option *names,
                          const cp_type **out, cpaimon_error *error) {
  cp_field_positions fields;
  cpaimon_status status = cp_find_listed_fields(arena, schema->row, names->raw.key,
                                                cp_bytes_of_text(names->value), &fields, error);
  *out = NULL;
  if (status != CPAIMON_OK) return status == CPAIMON_INVALID ? CPAIMON_OK : status;
  *out = CP_TRY_ALLOC(
      fields.count == 0 ? schema->key_type : cp_row_of_fields(arena, schema->row, fields), error);
  return CPAIMON_OK;
}

cpaimon_status cp_bucketing_create(cp_arena *arena, const cp_schema *schema, cp_bucketing *out,
                                   cpaimon_error *error) {
  /* Only what the schema stores tells how rows were placed, whatever a caller sets. */
  cp_config stored = cp_config_parse(&schema->options);
  *out = (cp_bucketing){
      .function = stored.bucket_function.value,
      .schema = schema,
      .is_orc = cp_equal_ignoring_case(stored.file_format.value, "orc"),
      .has_key_bounds = schema->primary_keys.count > 0 && !stored.is_clustered.value};
  if (CP_TRY_OPTION(stored.bucket_count, error) == -1 || stored.bucket_function.raw.is_malformed) {
    return CPAIMON_OK;
  }
  const cp_type *key;
  CP_TRY(find_key(arena, schema, &stored.bucket_key, &key, error));
  if (key != NULL && key->child_count <= CP_MAX_BUCKET_KEY_FIELDS &&
      cp_bucket_function_takes(out->function, key)) {
    out->key = key;
  }
  return CPAIMON_OK;
}

/* The values that one column can have in a matching row; some may come twice. */
typedef struct value_list {
  cp_value *items;
  size_t count;
  size_t capacity;
  bool is_orc; /* The table's files are. */
} value_list;

static bool is_on_column(const cp_filter *leaf, const cp_field *column) {
  return leaf->depth == 1 && leaf->path[0]->id == column->id;
}

/* ORC drops the trailing spaces of a CHAR and whatever is past a string's length. It can shift an
 * instant by the writer's zone, and gives the last second before 1970 a second late. */
static bool may_be_altered_by_orc(const cp_type *type, const cp_value *value) {
  if (type->kind == CPAIMON_TIMESTAMP) {
    return value->integer > 0 && value->integer < cp_type_ticks_per_second(type);
  }
  if (type->kind != CPAIMON_VARCHAR) {
    return type->kind == CPAIMON_CHAR || type->kind == CPAIMON_TIMESTAMP_LTZ;
  }
  int64_t characters = 0;
  for (size_t i = 0; i < value->bytes.size; i++) {
    characters += !cp_continues_character(value->bytes.data[i]);
  }
  return characters == type->length;
}

bool cp_has_known_hash(const cp_type *type, const cp_value *value, bool is_orc) {
  static const char replacement[] = "\xef\xbf\xbd";
  if (cp_type_is_float(type)) return !isnan(value->real);
  if (cp_type_is_timestamp(type) && type->precision == 0) return false;
  if (cp_type_is_string(type) && value->bytes.size > 0 &&
      memmem(value->bytes.data, value->bytes.size, replacement, strlen(replacement)) != NULL) {
    return false;
  }
  return !is_orc || !may_be_altered_by_orc(type, value);
}

static CP_STATUS add_value(value_list *values, cp_value value, cpaimon_error *error) {
  CP_TRY(CP_LIST_MAKE_ROOM(values, error));
  values->items[values->count++] = value;
  return CPAIMON_OK;
}

static CP_STATUS add_listed(const cp_filter *leaf, value_list *values, bool *is_bounded,
                            cpaimon_error *error) {
  const cp_type *type = cp_filter_type(leaf);
  *is_bounded = leaf->value_count <= CP_MAX_BUCKET_KEYS;
  for (size_t i = 0; i < leaf->value_count && *is_bounded; i++) {
    *is_bounded = cp_has_known_hash(type, &leaf->values[i], values->is_orc);
    CP_TRY(add_value(values, leaf->values[i], error));
    if (cp_type_is_float(type) && leaf->values[i].real == 0) {
      CP_TRY(add_value(values, (cp_value){.real = -0.0}, error));
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS add_allowed(const cp_filter *filter, const cp_field *column, value_list *values,
                             bool *is_bounded, cpaimon_error *error);

typedef struct probe {
  const cp_field *column;
  const cp_value *value;
} probe;

static bool leaf_allows(void *context, const cp_filter *leaf) {
  const probe *p = context;
  return !is_on_column(leaf, p->column) || cp_filter_leaf_matches(leaf, p->value);
}

/* Takes the values of the first term that has few enough, less those that other terms rule out. */
static CP_STATUS add_allowed_by_all(const cp_filter *filter, const cp_field *column,
                                    value_list *values, bool *is_bounded, cpaimon_error *error) {
  size_t start = values->count, kept = start;
  *is_bounded = false;
  for (size_t i = 0; i < filter->child_count && !*is_bounded; i++) {
    values->count = start;
    CP_TRY(add_allowed(filter->children[i], column, values, is_bounded, error));
  }
  for (size_t i = start; i < values->count && *is_bounded; i++) {
    if (cp_filter_may_match(filter, leaf_allows, &(probe){column, &values->items[i]})) {
      values->items[kept++] = values->items[i];
    }
  }
  values->count = kept;
  return CPAIMON_OK;
}

static CP_STATUS add_allowed(const cp_filter *filter, const cp_field *column, value_list *values,
                             bool *is_bounded, cpaimon_error *error) {
  *is_bounded = filter->op == CP_FILTER_FALSE || filter->op == CP_FILTER_OR;
  if (filter->op == CP_FILTER_AND) {
    return add_allowed_by_all(filter, column, values, is_bounded, error);
  }
  if (filter->op == CP_FILTER_IN && is_on_column(filter, column)) {
    return add_listed(filter, values, is_bounded, error);
  }
  for (size_t i = 0; filter->op == CP_FILTER_OR && i < filter->child_count && *is_bounded; i++) {
    CP_TRY(add_allowed(filter->children[i], column, values, is_bounded, error));
    *is_bounded &= values->count <= 16 * CP_MAX_BUCKET_KEYS;
  }
  return CPAIMON_OK;
}

/* Drops the repeats after `start`, or gives up once too many values are left. */
static void drop_repeats(const cp_type *type, value_list *values, size_t start) {
  size_t kept = start;
  for (size_t i = start; i < values->count && kept - start <= CP_MAX_BUCKET_KEYS; i++) {
    size_t earlier = start;
    while (earlier < kept && cp_value_compare(type, &values->items[earlier], &values->items[i])) {
      earlier++;
    }
    if (earlier == kept) values->items[kept++] = values->items[i];
  }
  values->count = kept;
}

static CP_STATUS hash_combinations(cp_arena *arena, const cp_bucketing *bucketing,
                                   const cp_value *values, const size_t *counts, size_t total,
                                   const cp_bucket_keys **out, cpaimon_error *error) {
  size_t width = bucketing->key->child_count;
  cp_bucket_keys *keys =
      CP_TRY_ALLOC(cp_arena_array(arena, 1, sizeof *keys + total * sizeof *keys->hashes), error);
  cp_value *key = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_value, width), error);
  cp_buffer scratch = {0};
  for (size_t number = 0; number < total; number++) {
    const cp_value *column = values;
    for (size_t i = 0, rest = number; i < width; rest /= counts[i], column += counts[i++]) {
      key[i] = column[rest % counts[i]];
    }
    keys->hashes[number] = cp_bucket_hash(bucketing, key, &scratch);
  }
  keys->function = bucketing->function;
  keys->count = total;
  *out = keys;
  cpaimon_status status = cp_buffer_check(&scratch, error);
  cp_buffer_destroy(&scratch);
  return status;
}

static CP_STATUS create_keys(cp_arena *arena, const cp_bucketing *bucketing,
                             const cp_filter *filter, value_list *values,
                             const cp_bucket_keys **out, cpaimon_error *error) {
  const cp_type *key = bucketing->key;
  size_t *counts = CP_TRY_ALLOC(CP_ARENA_NEW(arena, size_t, key->child_count), error);
  size_t total = 1;
  for (size_t i = 0; i < key->child_count; i++) {
    size_t start = values->count;
    bool is_bounded;
    CP_TRY(add_allowed(filter, &key->children[i], values, &is_bounded, error));
    if (!is_bounded) return CPAIMON_OK;
    if (filter->op != CP_FILTER_IN) drop_repeats(key->children[i].type, values, start);
    counts[i] = values->count - start;
    total *= counts[i];
    if (total > CP_MAX_BUCKET_KEYS) return CPAIMON_OK;
  }
  return hash_combinations(arena, bucketing, values->items, counts, total, out, error);
}

/* Finds each field of the key among the tuples' columns. */
static bool covers_key(const cp_tuples *tuples, const cp_type *key, size_t *positions) {
  for (size_t i = 0; i < key->child_count; i++) {
    size_t at = 0;
    while (at < tuples->width && !is_on_column(tuples->columns[at].leaf, &key->children[i])) at++;
    if (at == tuples->width || tuples->columns[at].is_settled) return false;
    positions[i] = at;
  }
  return true;
}

/* A list of tuples has far fewer keys than its columns have combinations. Replaces `*out` if the
 * list has fewer. */
static CP_STATUS hash_tuples(cp_arena *arena, const cp_bucketing *bucketing,
                             const cp_tuples *tuples, const cp_bucket_keys **out,
                             cpaimon_error *error) {
  const cp_type *key_type = bucketing->key;
  size_t positions[CP_MAX_BUCKET_KEY_FIELDS];
  if (!covers_key(tuples, key_type, positions)) return CPAIMON_OK;
  size_t most = *out != NULL ? (*out)->count : CP_MAX_BUCKET_KEYS;
  int64_t hashes[CP_MAX_BUCKET_KEYS];
  size_t count = 0;
  bool is_bounded = true;
  cp_buffer scratch = {0};
  for (size_t at = 0; is_bounded && (at = cp_tuples_next(tuples, at)) < tuples->count; at++) {
    cp_value key[CP_MAX_BUCKET_KEY_FIELDS];
    is_bounded = count < most;
    for (size_t i = 0; i < key_type->child_count; i++) {
      const cp_type *type = key_type->children[i].type;
      key[i] = *cp_tuples_value(tuples, at, positions[i]);
      is_bounded &= cp_has_known_hash(type, &key[i], bucketing->is_orc) &&
                    !(cp_type_is_float(type) && key[i].real == 0);
    }
    if (is_bounded) hashes[count++] = cp_bucket_hash(bucketing, key, &scratch);
  }
  cpaimon_status status = cp_buffer_check(&scratch, error);
  cp_buffer_destroy(&scratch);
  if (status != CPAIMON_OK || !is_bounded) return status;
  cp_bucket_keys *keys =
      CP_TRY_ALLOC(cp_arena_array(arena, 1, sizeof *keys + count * sizeof *hashes), error);
  *keys = (cp_bucket_keys){bucketing->function, count};
  memcpy(keys->hashes, hashes, count * sizeof *hashes);
  *out = keys;
  return CPAIMON_OK;
}

cpaimon_status cp_bucket_keys_create(cp_arena *arena, const cp_bucketing *bucketing,
                                     const cp_filter *filter, const cp_bucket_keys **out,
                                     cpaimon_error *error) {
  *out = NULL;
  if (bucketing->key == NULL || filter == NULL) return CPAIMON_OK;
  value_list values = {.is_orc = bucketing->is_orc};
  cpaimon_status status = create_keys(arena, bucketing, filter, &values, out, error);
  free(values.items);
  CP_TRY(status);
  for (size_t i = 0; filter->op == CP_FILTER_AND && i < filter->child_count; i++) {
    const cp_filter *term = filter->children[i];
    if (term->op != CP_FILTER_TUPLE_IN) continue;
    CP_TRY(hash_tuples(arena, bucketing, &term->matcher->tuples, out, error));
  }
  return CPAIMON_OK;
}

typedef struct cp_bucket_answer {
  const cp_bucket_keys *keys;
  int32_t total_buckets;
  size_t count;
  int32_t buckets[CP_MAX_BUCKET_KEYS];
} answer;

void cp_bucket_memo_destroy(cp_bucket_memo *memo) {
  free(memo->answers);
  memo->answers = NULL;
}

static int compare_buckets(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

static void find_answer(const cp_bucket_keys *keys, int32_t total_buckets, answer *out) {
  for (size_t i = 0; i < keys->count; i++) {
    out->buckets[i] = cp_bucket_of_hash(keys->function, keys->hashes[i], total_buckets);
  }
  qsort(out->buckets, keys->count, sizeof *out->buckets, compare_buckets);
  out->count = 0;
  for (size_t i = 0; i < keys->count; i++) {
    if (i == 0 || out->buckets[i] != out->buckets[out->count - 1]) {
      out->buckets[out->count++] = out->buckets[i];
    }
  }
  out->keys = keys;
  out->total_buckets = total_buckets;
}

bool cp_bucket_keys_choose(const cp_bucket_keys *keys, int32_t total_buckets, cp_bucket_memo *memo,
                           cp_bucket_choice *out) {
  if (memo->answers == NULL) {
    memo->answers = malloc(MEMO_ANSWERS * sizeof *memo->answers);
    if (memo->answers == NULL) return false;
    for (size_t i = 0; i < MEMO_ANSWERS; i++) memo->answers[i].keys = NULL;
  }
  uint64_t mixed = ((uintptr_t)keys + (uint64_t)total_buckets) * UINT64_C(0x9e3779b97f4a7c15);
  answer *known = &memo->answers[(mixed >> 32) % MEMO_ANSWERS];
  if (known->keys != keys || known->total_buckets != total_buckets) {
    find_answer(keys, total_buckets, known);
  }
  *out = (cp_bucket_choice){known->buckets, known->count};
  return true;
}

bool cp_bucket_choice_overlaps(cp_bucket_choice choice, int64_t least, int64_t greatest) {
  size_t low = 0, high = choice.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (choice.items[middle] < least) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < choice.count && choice.items[low] <= greatest;
}
