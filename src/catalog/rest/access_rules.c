#include "catalog/rest/access_rules.h"

#include "io/http/json.h"
#include "io/settings.h"
#include "meta/json.h"

cpaimon_status cp_rest_find_field(const json_t *reference, const cp_type *row, int32_t *out,
                                  cpaimon_error *error) {
  const char *name = cp_or(cp_json_string_at(reference, "name"), "");
  *out = cp_type_find_name(row, name);
  if (*out >= 0) return CPAIMON_OK;
  return cp_fail(error, CPAIMON_UNSUPPORTED, "it refers to a column '%s', which the table lacks",
                 name);
}

cpaimon_status cp_rest_parse_rule(const json_t *text, json_t **out, cpaimon_error *error) {
  *out = NULL;
  if (json_is_null(text)) return CPAIMON_OK;
  if (!json_is_string(text)) return cp_fail(error, CPAIMON_IO, "it is no string");
  cp_bytes json = cp_bytes_of(json_string_value(text), json_string_length(text));
  return json.size == 0 ? CPAIMON_OK : cp_parse_private_json(json, out, error);
}

static cpaimon_status add_mask(cp_arena *arena, const json_t *text, const cp_type *row,
                               cp_column_mask *mask, size_t *count, cpaimon_error *error) {
  json_t *transform;
  CP_TRY(cp_rest_parse_rule(text, &transform, error));
  if (transform == NULL) return CPAIMON_OK;
  cpaimon_status status = cp_rest_read_mask(arena, transform, row, mask, error);
  json_decref(transform);
  ++*count;
  return status;
}

static cpaimon_status read_masks(cp_arena *arena, const json_t *by_column, const cp_type *row,
                                 cp_access_rules *out, cpaimon_error *error) {
  cp_column_mask *masks = CP_ARENA_NEW(arena, cp_column_mask, row->child_count);
  if (masks == NULL) return cp_fail_no_memory(error);
  out->masks = masks;
  for (size_t i = 0; i < row->child_count; i++) {
    const json_t *text = json_object_get(by_column, row->children[i].name);
    if (text == NULL) continue;
    cp_column_mask *mask = &masks[out->mask_count];
    mask->position = (int32_t)i;
    cpaimon_status status = add_mask(arena, text, row, mask, &out->mask_count, error);
    if (status != CPAIMON_OK) {
      cp_error_prefix(error, "the catalog's mask for column %s", row->children[i].name);
      return status;
    }
  }
  return CPAIMON_OK;
}

cpaimon_status cp_rest_read_access_rules(cp_arena *arena, const json_t *reply, const cp_type *row,
                                         cp_access_rules *out, cpaimon_error *error) {
  const json_t *filters = cp_json_member(reply, "filter");
  const json_t *masks = cp_json_member(reply, "columnMasking");
  if ((filters != NULL && !json_is_array(filters)) || (masks != NULL && !json_is_object(masks))) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "the catalog's rules have an unknown form");
  }
  *out = (cp_access_rules){0};
  cpaimon_status status = cp_rest_read_row_filter(arena, filters, row, &out->filter, error);
  if (status == CPAIMON_OK) return read_masks(arena, masks, row, out, error);
  cp_error_prefix(error, "the catalog's row filter");
  return status;
}
