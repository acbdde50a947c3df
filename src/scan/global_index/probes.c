#include "scan/global_index/probes.h"

#include "base/containers/array.h"

/* Each probe costs a search and a bit for each row. */
enum { MOST_PROBES = 64 };

typedef struct compiler {
  cp_arena *arena;
  const cp_global_index_list *list;
  cp_probes *probes;
  cpaimon_error *error;
} compiler;

static bool is_parent(const cp_filter *filter) {
  return filter->op == CP_FILTER_AND || filter->op == CP_FILTER_OR;
}

/* Whether an index on these columns can answer every leaf. */
static bool lies_within(const cp_filter *filter, const cp_indexed_columns *columns) {
  if (is_parent(filter)) {
    for (size_t i = 0; i < filter->child_count; i++) {
      if (!lies_within(filter->children[i], columns)) return false;
    }
    return true;
  }
  for (size_t i = 0; i < columns->count; i++) {
    if (cp_filter_tests_indexed(filter, columns->fields[i].id)) return true;
  }
  return false;
}

/* The position of the first columns that answer all of the filter, or else their count. */
static size_t home_of(const compiler *c, const cp_filter *filter) {
  size_t at = 0;
  for (; at < c->list->columns.count; at++) {
    const cp_indexed_columns *columns = &c->list->columns.items[at];
    if (lies_within(filter, columns) && cp_filter_tests_indexed(filter, columns->fields->id)) break;
  }
  return at;
}

/* Takes for true whatever an index on the columns cannot answer. */
static CP_STATUS restrict_to(const compiler *c, const cp_filter *filter,
                             const cp_indexed_columns *columns, const cp_filter **out) {
  if (!is_parent(filter)) {
    *out = lies_within(filter, columns) ? filter : NULL;
    return CPAIMON_OK;
  }
  const cp_filter **terms =
      CP_TRY_ALLOC(CP_ARENA_NEW(c->arena, const cp_filter *, filter->child_count), c->error);
  for (size_t i = 0; i < filter->child_count; i++) {
    CP_TRY(restrict_to(c, filter->children[i], columns, &terms[i]));
  }
  return cp_filter_join(c->arena, filter->op, terms, filter->child_count, out, c->error);
}

static void add_child(cp_probe_node *parent, cp_probe_node *child) {
  child->next = parent->first_child;
  parent->first_child = child;
}

static CP_STATUS add_probe(const compiler *c, cp_probe_node *parent, size_t columns,
                           const cp_filter *filter) {
  cp_probe_node *node = CP_TRY_ALLOC(CP_ARENA_NEW(c->arena, cp_probe_node, 1), c->error);
  const cp_indexed_columns *own = &c->list->columns.items[columns];
  CP_TRY(CP_LIST_MAKE_ROOM(c->probes, c->error));
  node->probe = c->probes->count;
  c->probes->items[c->probes->count++] = (cp_probe){columns, {filter, own->fields, own->count}};
  add_child(parent, node);
  return CPAIMON_OK;
}

static CP_STATUS compile(const compiler *c, const cp_filter *filter, cp_probe_node **out);

/* Gives each set of columns all of the filter that it can answer. */
static CP_STATUS probe_each(const compiler *c, const cp_filter *filter, cp_probe_node *node) {
  for (size_t i = 0; i < c->list->columns.count; i++) {
    const cp_indexed_columns *columns = &c->list->columns.items[i];
    const cp_filter *own;
    CP_TRY(restrict_to(c, filter, columns, &own));
    if (cp_filter_tests_indexed(own, columns->fields->id)) CP_TRY(add_probe(c, node, i, own));
  }
  return CPAIMON_OK;
}

/* An OR over several sets of columns is asked besides. */
static CP_STATUS compile_and(const compiler *c, const cp_filter *filter, cp_probe_node *node) {
  CP_TRY(probe_each(c, filter, node));
  for (size_t i = 0; filter->op == CP_FILTER_AND && i < filter->child_count; i++) {
    const cp_filter *term = filter->children[i];
    if (term->op != CP_FILTER_OR || home_of(c, term) < c->list->columns.count) continue;
    cp_probe_node *child;
    CP_TRY(compile(c, term, &child));
    if (child != NULL) add_child(node, child);
  }
  return CPAIMON_OK;
}

/* Leaves the node without children if one term may match any row. */
static CP_STATUS compile_or(const compiler *c, const cp_filter *filter, cp_probe_node *node) {
  size_t count = filter->child_count, first_probe = c->probes->count;
  size_t *homes = CP_TRY_ALLOC(CP_ARENA_NEW(c->arena, size_t, count), c->error);
  for (size_t i = 0; i < count; i++) {
    homes[i] = home_of(c, filter->children[i]);
    if (homes[i] < c->list->columns.count) continue;
    cp_probe_node *child;
    CP_TRY(compile(c, filter->children[i], &child));
    if (child == NULL) {
      node->first_child = NULL;
      c->probes->count = first_probe;
      return CPAIMON_OK;
    }
    add_child(node, child);
  }
  const cp_filter **terms =
      CP_TRY_ALLOC(CP_ARENA_NEW(c->arena, const cp_filter *, count), c->error);
  for (size_t home = 0; home < c->list->columns.count; home++) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
      if (homes[i] == home) terms[found++] = filter->children[i];
    }
    if (found == 0) continue;
    const cp_filter *joined;
    CP_TRY(cp_filter_join(c->arena, CP_FILTER_OR, terms, found, &joined, c->error));
    CP_TRY(add_probe(c, node, home, joined));
  }
  return CPAIMON_OK;
}

static cpaimon_status compile(const compiler *c, const cp_filter *filter, cp_probe_node **out) {
  cp_probe_node *node = CP_TRY_ALLOC(CP_ARENA_NEW(c->arena, cp_probe_node, 1), c->error);
  node->op = filter->op == CP_FILTER_OR ? CP_FILTER_OR : CP_FILTER_AND;
  CP_TRY(node->op == CP_FILTER_OR ? compile_or(c, filter, node) : compile_and(c, filter, node));
  *out = node->first_child != NULL ? node : NULL;
  return CPAIMON_OK;
}

cpaimon_status cp_probes_create(cp_arena *arena, const cp_global_index_list *list,
                                const cp_filter *filter, cp_probes *out, cpaimon_error *error) {
  cp_probe_node *root;
  compiler c = {arena, list, out, error};
  CP_TRY(compile(&c, filter, &root));
  if (root != NULL && out->count > MOST_PROBES) {
    out->count = 0;
    *root = (cp_probe_node){CP_FILTER_AND};
    CP_TRY(probe_each(&c, filter, root));
  }
  out->root = out->count > 0 ? root : NULL;
  return CPAIMON_OK;
}
