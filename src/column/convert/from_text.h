/* Appending text and JSON to a vector, by the vector's type. They take every spelling of
 * output/text/values.h. After a failure the vector can only be destroyed. */
#pragma once

#include "column/convert/json.h"
#include "column/convert/spelling.h"

/* Appends the value that a text stands for. A binary is Base64, and a nested value is JSON. */
CP_STATUS cp_append_text(cp_vector *vector, cp_bytes text, cp_spelling spelling,
                         cpaimon_error *error);

/* Appends the value of a JSON document. */
CP_STATUS cp_append_json(cp_vector *vector, cp_bytes json, cpaimon_error *error);

typedef struct cp_json_columns {
  const cp_spelling *spellings; /* One for each column. */
  bool ignores_unknown;
  const char *advice; /* Ends the error about an unknown column. May be NULL. */
} cp_json_columns;

/* Takes a JSON object, and appends it to a batch. Errors name the column. */
CP_STATUS cp_append_json_record(cp_vector *batch, cp_json_reader *reader,
                                const cp_json_columns *columns, cpaimon_error *error);
