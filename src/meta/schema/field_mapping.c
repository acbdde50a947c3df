#include "meta/schema/field_mapping.h"

#include "column/cast/cast.h"
#include "column/vector/copy.h"

/* Makes a wanted vector of a stored one: by a cast, or else child by child. */
typedef struct cp_conversion {
  const char *path; /* For messages. */
  const cp_type *from;
  const cp_type *to;
  const struct child_source *children; /* One for each wanted child; NULL for a cast. */
} cp_conversion;

typedef struct child_source {
  int32_t position;                /* Among the stored children; -1 if it is all nulls. */
  const cp_conversion *conversion; /* NULL for a copy. */
} child_source;

/* One type as the read wants it, as its schema declares it, and as the file's schema does. */
typedef struct views {
  const cp_type *wanted;
  const cp_type *declared;
  const cp_type *written;
  const char *path;
} views;

typedef struct mapped {
  const cp_type *stored;
  const cp_conversion *conversion;
} mapped;

static bool maps_by_children(const cp_type *declared, const cp_type *written) {
  return declared->kind == written->kind &&
         (declared->kind == CPAIMON_ROW || declared->kind == CPAIMON_ARRAY ||
          declared->kind == CPAIMON_MAP);
}

/* The child of `type` that stands for child `position` of `other`, or NULL. */
static const cp_field *counterpart(const cp_type *type, const cp_type *other, size_t position) {
  if (type->kind != CPAIMON_ROW) return &type->children[position];
  int32_t found = cp_type_find_id(type, other->children[position].id);
  return found < 0 ? NULL : &type->children[found];
}

bool cp_type_is_stored_in(const cp_type *declared, const cp_type *written) {
  if (!maps_by_children(declared, written) || declared->child_count == 0) return true;
  /* A ROW needs any one of its fields; an ARRAY or MAP needs all of its parts. */
  bool is_row = declared->kind == CPAIMON_ROW;
  for (size_t i = 0; i < declared->child_count; i++) {
    const cp_field *child = counterpart(written, declared, i);
    bool is_stored = child != NULL && cp_type_is_stored_in(declared->children[i].type, child->type);
    if (is_stored == is_row) return is_row;
  }
  return !is_row;
}

const cp_type *cp_type_with_milliseconds(cp_arena *arena, const cp_type *type) {
  if (cp_type_is_timestamp(type) && type->precision == 0) {
    return cp_type_timestamp(type->kind, 3, type->nullable);
  }
  if (type->child_count == 0) return type;
  cp_type *copy = cp_type_copy(arena, type);
  cp_field *children = CP_ARENA_NEW(arena, cp_field, type->child_count);
  if (copy == NULL || children == NULL) return NULL;
  for (size_t i = 0; i < type->child_count; i++) {
    children[i] = type->children[i];
    children[i].type = cp_type_with_milliseconds(arena, children[i].type);
    if (children[i].type == NULL) return NULL;
  }
  copy->children = children;
  return copy;
}

static CP_STATUS refuse(views type, cpaimon_error *error) {
  cp_buffer text = {0};
  cp_type_format(type.written, &text);
  cp_buffer_add(&text, ", and there is no cast from that to ");
  cp_type_format(type.declared, &text);
  cp_error_set(error, CPAIMON_UNSUPPORTED, "column '%s' was written as %s", type.path,
               cp_buffer_string(&text));
  cp_buffer_destroy(&text);
  return CPAIMON_UNSUPPORTED;
}

static CP_STATUS add_conversion(cp_arena *arena, views type, const child_source *children,
                                mapped *out, cpaimon_error *error) {
  cp_conversion *conversion = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_conversion, 1), error);
  *conversion = (cp_conversion){type.path, type.written, type.declared, children};
  out->conversion = conversion;
  return CPAIMON_OK;
}

/* Whether `wanted` has a TIMESTAMP(3) for a TIMESTAMP(0), perhaps within a MULTISET. */
static bool is_finer(const cp_type *wanted, const cp_type *declared) {
  for (size_t i = 0; wanted->child_count == declared->child_count && i < wanted->child_count; i++) {
    if (is_finer(wanted->children[i].type, declared->children[i].type)) return true;
  }
  return wanted->precision != declared->precision;
}

static CP_STATUS map_by_cast(cp_arena *arena, views type, mapped *out, cpaimon_error *error) {
  bool is_unchanged = cp_type_equal(type.written, type.declared);
  if (!is_unchanged && !cp_cast_exists(type.written, type.declared)) return refuse(type, error);
  bool wants_finer = is_finer(type.wanted, type.declared);
  if (is_unchanged || (!wants_finer && cp_cast_changes_nothing(type.written, type.declared))) {
    *out = (mapped){wants_finer ? type.wanted : type.written, NULL};
    return CPAIMON_OK;
  }
  out->stored = CP_TRY_ALLOC(cp_type_with_milliseconds(arena, type.written), error);
  return add_conversion(arena, type, NULL, out, error);
}

static CP_STATUS map_type(cp_arena *arena, views type, mapped *out, cpaimon_error *error);

/* Leaves `stored->type` NULL if the file has nothing of the field. */
static CP_STATUS map_field(cp_arena *arena, const char *path, const cp_field *wanted,
                           const cp_field *declared, const cp_field *written, cp_field *stored,
                           const cp_conversion **conversion, cpaimon_error *error) {
  *stored = (cp_field){0};
  *conversion = NULL;
  if (written == NULL || !cp_type_is_stored_in(declared->type, written->type)) return CPAIMON_OK;
  mapped result = {0};
  CP_TRY(
      map_type(arena, (views){wanted->type, declared->type, written->type, path}, &result, error));
  *stored = *written;
  stored->type = result.stored;
  *conversion = result.conversion;
  return CPAIMON_OK;
}

static CP_STATUS map_children(cp_arena *arena, views type, mapped *out, cpaimon_error *error) {
  size_t count = type.wanted->child_count;
  cp_type *stored = CP_TRY_ALLOC(cp_type_copy(arena, type.written), error);
  cp_field *fields = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_field, count + 1), error);
  child_source *sources = CP_TRY_ALLOC(CP_ARENA_NEW(arena, child_source, count), error);

  size_t found = 0;
  bool needs_conversion = count == 0;
  for (size_t i = 0; i < count; i++) {
    const cp_field *wanted = &type.wanted->children[i];
    const cp_field *declared = counterpart(type.declared, type.wanted, i);
    const char *path =
        CP_TRY_ALLOC(cp_arena_format(arena, "%s.%s", type.path, wanted->name), error);
    CP_TRY(map_field(arena, path, wanted, declared != NULL ? declared : wanted,
                     counterpart(type.written, type.wanted, i), &fields[found],
                     &sources[i].conversion, error));
    sources[i].position = fields[found].type == NULL ? -1 : (int32_t)found++;
    needs_conversion |= sources[i].position < 0 || sources[i].conversion != NULL;
  }
  /* With none of the wanted fields there, any other tells where the ROW itself is null. */
  if (found == 0 && type.written->child_count > 0) fields[found++] = type.written->children[0];
  stored->children = fields;
  stored->child_count = found;
  *out = (mapped){stored, NULL};
  return needs_conversion ? add_conversion(arena, type, sources, out, error) : CPAIMON_OK;
}

static CP_STATUS map_type(cp_arena *arena, views type, mapped *out, cpaimon_error *error) {
  if (cp_type_equal(type.wanted, type.written) && cp_type_equal(type.declared, type.written)) {
    *out = (mapped){type.written, NULL};
    return CPAIMON_OK;
  }
  if (!maps_by_children(type.declared, type.written)) return map_by_cast(arena, type, out, error);
  /* Casting a map's keys could make two of them equal. */
  if (type.declared->kind == CPAIMON_MAP &&
      !cp_type_equal(type.declared->children[0].type, type.written->children[0].type)) {
    return refuse(type, error);
  }
  return map_children(arena, type, out, error);
}

cpaimon_status cp_field_mapping_create(cp_arena *arena, const cp_field *wanted,
                                       const cp_field *declared, const cp_type *stored_row,
                                       cp_field_mapping *out, cpaimon_error *error) {
  cp_field *stored = CP_TRY_ALLOC(CP_ARENA_NEW(arena, cp_field, 1), error);
  int32_t position = cp_type_find_id(stored_row, wanted->id);
  const cp_conversion *conversion;
  CP_TRY(map_field(arena, declared->name, wanted, declared,
                   position < 0 ? NULL : &stored_row->children[position], stored, &conversion,
                   error));
  *out = (cp_field_mapping){stored->type == NULL ? NULL : stored, conversion};
  return CPAIMON_OK;
}

static CP_STATUS convert(const cp_conversion *conversion, const cp_vector *from, cp_vector *to,
                         cpaimon_error *error);

/* A field of a null ROW may hold anything, which must not make its cast fail. */
static CP_STATUS convert_where_present(const cp_conversion *conversion, const cp_vector *row,
                                       cp_vector field, cp_vector *to, cpaimon_error *error) {
  uint64_t *present = CP_TRY_ALLOC(cp_alloc(to->memory, cp_bits_bytes(row->length)), error);
  memcpy(present, row->validity, cp_bits_bytes(row->length));
  if (field.null_count > 0) cp_bits_and(present, field.validity, row->length);
  field.validity = present;
  field.null_count = row->length - cp_bits_count(present, 0, row->length);
  cpaimon_status status = convert(conversion, &field, to, error);
  cp_free(present);
  return status;
}

static CP_STATUS convert_child(const child_source *source, const cp_vector *parent, cp_vector *to,
                               cpaimon_error *error) {
  if (source->position < 0) return cp_vector_append_nulls(to, parent->length, error);
  const cp_vector *child = &parent->children[source->position];
  if (source->conversion != NULL && parent->type->kind == CPAIMON_ROW && parent->null_count > 0) {
    return convert_where_present(source->conversion, parent, *child, to, error);
  }
  return convert(source->conversion, child, to, error);
}

static CP_STATUS append_offsets(const cp_vector *from, cp_vector *to, cpaimon_error *error) {
  CP_TRY(cp_vector_reserve(to, from->length, error));
  int32_t *offsets = to->offsets + to->length;
  if (from->offsets[from->length] > INT32_MAX - offsets[0]) {
    return cp_fail(error, CPAIMON_OVER_LIMIT, "a batch has over %d elements", INT32_MAX);
  }
  for (size_t i = 1; i <= from->length; i++) offsets[i] = offsets[0] + from->offsets[i];
  return CPAIMON_OK;
}

static CP_STATUS convert(const cp_conversion *conversion, const cp_vector *from, cp_vector *to,
                         cpaimon_error *error) {
  if (conversion == NULL) return cp_vector_append_range(to, from, 0, from->length, error);
  if (conversion->children == NULL) {
    return CP_IN_CONTEXT(cp_cast(conversion->from, conversion->to, from, to, error), error,
                         "column '%s'", conversion->path);
  }
  if (cp_type_layout(to->type) == CP_LAYOUT_LIST) CP_TRY(append_offsets(from, to, error));
  for (size_t i = 0; i < to->type->child_count; i++) {
    CP_TRY(convert_child(&conversion->children[i], from, &to->children[i], error));
  }
  return cp_vector_commit(to, from->length, cp_vector_validity(from), 0, error);
}

cpaimon_status cp_field_mapping_convert(const cp_field_mapping *mapping, const cp_vector *from,
                                        cp_vector *to, cpaimon_error *error) {
  return convert(mapping->conversion, from, to, error);
}
