/* Parquet's binary encoding of a VARIANT: a dictionary of keys, and a value that refers to it.
 * Everything borrows its bytes. A function that returns false met a malformed variant. */
#pragma once

#include "base/bytes.h"
#include "base/status.h"

/* Up to the UUID, these are the encoding's own numbers. */
typedef enum cp_variant_type {
  CP_VARIANT_NULL,
  CP_VARIANT_TRUE,
  CP_VARIANT_FALSE,
  CP_VARIANT_INT8,
  CP_VARIANT_INT16,
  CP_VARIANT_INT32,
  CP_VARIANT_INT64,
  CP_VARIANT_DOUBLE,
  CP_VARIANT_DECIMAL4,
  CP_VARIANT_DECIMAL8,
  CP_VARIANT_DECIMAL16,
  CP_VARIANT_DATE,
  CP_VARIANT_INSTANT_MICROS,
  CP_VARIANT_TIMESTAMP_MICROS,
  CP_VARIANT_FLOAT,
  CP_VARIANT_BINARY,
  CP_VARIANT_STRING,
  CP_VARIANT_TIME_MICROS,
  CP_VARIANT_INSTANT_NANOS,
  CP_VARIANT_TIMESTAMP_NANOS,
  CP_VARIANT_UUID,
  CP_VARIANT_OBJECT,
  CP_VARIANT_ARRAY
} cp_variant_type;

/* The low two bits of a value's first byte. */
typedef enum cp_variant_basic_type {
  CP_VARIANT_BASIC_PRIMITIVE,
  CP_VARIANT_BASIC_SHORT_STRING,
  CP_VARIANT_BASIC_OBJECT,
  CP_VARIANT_BASIC_ARRAY
} cp_variant_basic_type;

/* Little-endian numbers of one width, from 1 to 4 bytes. */
typedef struct cp_variant_numbers {
  const uint8_t *data;
  size_t width;
} cp_variant_numbers;

typedef struct cp_variant_keys {
  size_t count;
  cp_variant_numbers offsets;
  cp_bytes text;
} cp_variant_keys;

bool cp_variant_open_keys(cp_bytes metadata, cp_variant_keys *out);
bool cp_variant_key(const cp_variant_keys *keys, size_t id, cp_bytes *out);

typedef struct cp_variant {
  cp_variant_type type;
  cp_bytes whole;   /* With its header, and nothing that follows it. */
  cp_bytes payload; /* A scalar's bytes, or a container's members. */
  size_t count;     /* How many members a container has. */
  cp_variant_numbers key_ids;
  cp_variant_numbers offsets;
} cp_variant;

/* Opens the value that `bytes` begin with. Its members are checked only as they are opened. */
bool cp_variant_open(cp_bytes bytes, cp_variant *out);
/* In these two, `position` must be below the container's count. */
bool cp_variant_open_member(const cp_variant *container, size_t position, cp_variant *out);
uint32_t cp_variant_key_id(const cp_variant *object, size_t position);

/* A little-endian number of 1 to 16 bytes. */
cp_int128 cp_variant_load_signed(cp_bytes bytes);

CP_STATUS cp_variant_fail_malformed(cpaimon_error *error);
