#include "read/conditions.h"

#include <stdlib.h>

#include "expr/match/matcher.h"
#include "expr/match/tuple_table.h"
#include "read/batches/projection.h"
#include "read/file/record_fields.h"

/* What the leaves of one filter have in common. */
typedef struct leaf_summary {
  const cp_read_spec *spec;
  size_t leaf_count;
  cp_projected *paths; /* Filled unless NULL. */
  int scope;
  const cp_filter *first_leaf;
  bool is_on_one_column;
} leaf_summary;

static void summarize_leaf(void *context, const cp_filter *leaf) {
  leaf_summary *self = context;
  const cp_schema *schema = self->spec->schema;
  int32_t id = leaf->path[0]->id;
  int scope = cp_type_find_id(schema->partition_type, id) >= 0 ? CP_ON_PARTITION
              : cp_type_find_id(schema->key_type, id) >= 0     ? CP_ON_KEYS
                                                               : CP_ON_VALUES;
  self->scope = CP_MAX(self->scope, scope);
  if (self->first_leaf == NULL) self->first_leaf = leaf;
  self->is_on_one_column &= id == self->first_leaf->path[0]->id;
  if (self->paths != NULL) self->paths[self->leaf_count] = (cp_projected){leaf->path, leaf->depth};
  self->leaf_count++;
}

static leaf_summary summarize_filter(const cp_read_spec *spec, const cp_filter *filter,
                                     cp_projected *paths) {
  leaf_summary result = {
      .spec = spec, .paths = paths, .scope = CP_ON_PARTITION, .is_on_one_column = true};
  cp_filter_visit(filter, summarize_leaf, &result);
  return result;
}

static int compare_top_fields(const void *a, const void *b) {
  int32_t x = ((const cp_projected *)a)->path[0]->id;
  int32_t y = ((const cp_projected *)b)->path[0]->id;
  return (x > y) - (x < y);
}

static CP_STATUS find_columns(cp_arena *arena, const cp_read_spec *spec, const cp_filter *filter,
                              const cp_type **out, cpaimon_error *error) {
  size_t count = summarize_filter(spec, filter, NULL).leaf_count;
  cp_projected *paths = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_projected, count), error);
  cp_field *fields =
      CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_field, CP_MIN(count, spec->row->child_count)), error);
  summarize_filter(spec, filter, paths);
  qsort(paths, count, sizeof *paths, compare_top_fields);
  size_t field_count = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && compare_top_fields(&paths[first], &paths[end]) == 0) end++;
    CP_TRY(cp_prune_field(arena, paths + first, end - first, &fields[field_count++], error));
  }
  *out = CP_TRY_ALLOC(cp_type_row(arena, fields, field_count, false), error);
  return CPAIMON_OK;
}

/* Terms with the same label form one condition: those on one column, or else those of one scope. */
typedef struct labelled_term {
  const cp_filter *filter; /* NULL once it is part of a condition. */
  int scope;
  int64_t label;
  const cp_tuple_table *tuples;
} labelled_term;

/* A list of tuples comes with an IN on each column. If it has no table, the longest of those is
 * seldom answered from a dictionary, so the tuples join its condition, and its column is decoded
 * once. NULL if all are short. */
static const cp_filter *long_list_of(const cp_filter *filter) {
  enum { SHORT_LIST = 64 };
  const cp_filter *longest = NULL;
  for (size_t i = 0; filter->op == CP_FILTER_TUPLE_IN && i < filter->matcher->tuples.width; i++) {
    const cp_filter *list = filter->matcher->tuples.columns[i].leaf;
    if (list->value_count > (longest != NULL ? longest->value_count : SHORT_LIST)) longest = list;
  }
  return longest;
}

static labelled_term label_term(const cp_read_spec *spec, const cp_filter *filter) {
  leaf_summary found = summarize_filter(spec, filter, NULL);
  const cp_filter *list = long_list_of(filter);
  if (list != NULL && summarize_filter(spec, list, NULL).scope == found.scope) {
    return (labelled_term){filter, found.scope, list->path[0]->id};
  }
  bool has_one_column = found.first_leaf != NULL && found.is_on_one_column;
  return (labelled_term){filter, found.scope,
                         has_one_column ? found.first_leaf->path[0]->id : INT64_MIN + found.scope};
}

static bool is_on_partition(const cp_read_spec *spec, const cp_filter *tuples) {
  for (size_t i = 0; i < tuples->matcher->tuples.width; i++) {
    const cp_filter *list = tuples->matcher->tuples.columns[i].leaf;
    if (summarize_filter(spec, list, NULL).scope == CP_ON_PARTITION) return true;
  }
  return false;
}

/* A table of tuples implies the IN on each column, so those of its scope join its condition and are
 * not tested. A partition's value settles a column instead. */
static CP_STATUS make_table(cp_arena *arena, const cp_read_spec *spec, labelled_term *terms,
                            size_t count, size_t position, cpaimon_error *error) {
  labelled_term *own = &terms[position];
  if (!cp_filter_is_tuples(own->filter) || is_on_partition(spec, own->filter)) return CPAIMON_OK;
  CP_TRY(cp_tuple_table_build(arena, own->filter, &own->tuples, error));
  if (own->tuples == NULL) return CPAIMON_OK;
  own->label = INT64_MAX - (int64_t)position;
  for (labelled_term *term = terms; term < terms + count && !own->tuples->is_negated; term++) {
    for (size_t i = 0; i < own->tuples->width; i++) {
      if (term->filter != own->tuples->columns[i].leaf || term->scope != own->scope) continue;
      *term = (labelled_term){term->filter, own->scope, own->label, own->tuples};
    }
  }
  return CPAIMON_OK;
}

static CP_STATUS add_kind_condition(cp_arena *arena, cp_condition *out, cpaimon_error *error) {
  const cp_field **path = CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_field *, 1), error);
  cp_value *additions = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_value, 2), error);
  out->scope = CP_ON_KINDS;
  out->columns = CP_TRY_ALLOC(cp_type_row(arena, cp_value_kind_field(), 1, false), error);
  path[0] = cp_value_kind_field();
  additions[0].integer = CP_INSERT;
  additions[1].integer = CP_UPDATE_AFTER;
  cp_filter model = {.op = CP_FILTER_IN, .path = path, .depth = 1};
  return cp_filter_make_leaf(arena, &model, CP_FILTER_IN, additions, 2, &out->filter, error);
}

cpaimon_status cp_conditions_create(cp_arena *arena, const cp_read_spec *spec, cp_conditions *out,
                                    cpaimon_error *error) {
  const cp_filter *filter = spec->filter;
  bool is_and = filter != NULL && filter->op == CP_FILTER_AND;
  size_t term_count = is_and ? filter->child_count : filter != NULL;
  labelled_term *terms = CP_TRY_ALLOC(CP_ARENA_NEW(arena, labelled_term, term_count), error);
  const cp_filter **alike = CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_filter *, term_count), error);
  cp_condition *items = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_condition, 2 * term_count + 1), error);
  for (size_t i = 0; i < term_count; i++) {
    terms[i] = label_term(spec, is_and ? filter->children[i] : filter);
  }
  for (size_t i = 0; i < term_count; i++)
    CP_TRY(make_table(arena, spec, terms, term_count, i, error));

  size_t count = 0;
  for (size_t first = 0; first < term_count; first++) {
    if (terms[first].filter == NULL) continue;
    size_t alike_count = 0;
    for (size_t i = first; i < term_count; i++) {
      if (terms[i].label != terms[first].label) continue;
      alike[alike_count++] = terms[i].filter;
      terms[i].filter = NULL;
    }
    cp_condition *condition = &items[count];
    CP_TRY(cp_filter_join(arena, CP_FILTER_AND, alike, alike_count, &condition->filter, error));
    if (condition->filter == NULL) continue;
    condition->scope = terms[first].scope;
    condition->tuples = terms[first].tuples;
    CP_TRY(find_columns(arena, spec, condition->filter, &condition->columns, error));
    count++;
  }
  if (spec->engine != CP_ENGINE_NONE && !spec->keeps_retractions) {
    CP_TRY(add_kind_condition(arena, &items[count++], error));
  }
  for (size_t i = 0, tests = count; i < tests; i++) {
    if (!cp_filter_can_be_undecided(items[i].filter)) continue;
    items[count++] = (cp_condition){CP_ON_RESULT, items[i].filter, items[i].columns};
  }
  *out = (cp_conditions){items, count};
  return CPAIMON_OK;
}

bool cp_conditions_exist(cp_conditions conditions, int scopes) {
  for (size_t i = 0; i < conditions.count; i++) {
    if ((conditions.items[i].scope & scopes) != 0) return true;
  }
  return false;
}

cpaimon_status cp_conditions_join(cp_conditions conditions, int scopes, cp_arena *arena,
                                  const cp_filter **out, cpaimon_error *error) {
  const cp_filter **terms =
      CP_TRY_ALLOC(CP_ARENA_NEW(arena, const cp_filter *, conditions.count), error);
  size_t count = 0;
  for (size_t i = 0; i < conditions.count; i++) {
    if ((conditions.items[i].scope & scopes) != 0) terms[count++] = conditions.items[i].filter;
  }
  return cp_filter_join(arena, CP_FILTER_AND, terms, count, out, error);
}
