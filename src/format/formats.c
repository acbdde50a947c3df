/* The formats that data files can have, and how each is recognised. */
#include "format/avro/data_file.h"
#include "format/blob/blob.h"
#include "format/file_reader.h"
#include "format/orc/orc.h"
#include "format/parquet/parquet.h"
#include "format/row/row_file.h"
#include "format/text/text.h"

static const struct {
  const char *suffix;
  const char *magic; /* What its files begin with; NULL if nothing tells. */
  const cp_format *format;
} formats[] = {
    {"parquet", "PAR1", &cp_parquet_format},
    {"orc", "ORC", &cp_orc_format},
    {"avro", "Obj\x01", &cp_avro_format},
    {"csv", NULL, &cp_csv_format},
    {"json", NULL, &cp_json_format},
    {"text", NULL, &cp_plain_text_format},
    {"row", NULL, &cp_row_format},
    {"blob", NULL, &cp_blob_format},
    /* Compacted changelogs, each a piece of a larger file. */
    {"cc-parquet", NULL, &cp_parquet_format},
    {"cc-orc", NULL, &cp_orc_format},
    {"cc-avro", NULL, &cp_avro_format},
};

static const struct {
  const char *suffix;
  const char *name;
} refused[] = {{"lance", "Lance"}, {"vortex", "Vortex"}, {"mosaic", "Mosaic"}, {"video", "Video"}};

/* A text file's name may end with one of these, after its format. */
static const char *const codec_suffixes[] = {"gz", "bz2", "deflate", "snappy", "lz4", "zst"};

/* Removes the last suffix from `name` and returns it, without its dot. Empty if there is none. */
static cp_bytes take_suffix(cp_bytes *name) {
  for (size_t at = name->size; at > 0 && name->data[at - 1] != '/'; at--) {
    if (name->data[at - 1] != '.') continue;
    cp_bytes suffix = cp_bytes_of(name->data + at, name->size - at);
    name->size = at - 1;
    return suffix;
  }
  return cp_bytes_of_text("");
}

static bool suffix_is(cp_bytes suffix, const char *lower_case) {
  if (suffix.size != strlen(lower_case)) return false;
  for (size_t i = 0; i < suffix.size; i++) {
    uint8_t letter = suffix.data[i];
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if (letter != (uint8_t)lower_case[i]) return false;
  }
  return true;
}

cp_bytes cp_format_suffix(cp_bytes name) {
  cp_bytes suffix = take_suffix(&name);
  for (size_t i = 0; i < CP_COUNT_OF(codec_suffixes); i++) {
    if (suffix_is(suffix, codec_suffixes[i])) return take_suffix(&name);
  }
  return suffix;
}

cpaimon_status cp_format_for_name(cp_bytes file_name, const cp_format **out, cpaimon_error *error) {
  cp_bytes suffix = cp_format_suffix(file_name);
  for (size_t i = 0; i < CP_COUNT_OF(formats); i++) {
    if (!suffix_is(suffix, formats[i].suffix)) continue;
    *out = formats[i].format;
    return CPAIMON_OK;
  }
  for (size_t i = 0; i < CP_COUNT_OF(refused); i++) {
    if (!suffix_is(suffix, refused[i].suffix)) continue;
    return cp_fail(error, CPAIMON_UNSUPPORTED, "%s files (file.format '%s') are not supported",
                   refused[i].name, refused[i].suffix);
  }
  if (suffix.size == 0) {
    return cp_fail(error, CPAIMON_UNSUPPORTED, "the file's name has no suffix to tell its format");
  }
  return cp_fail(error, CPAIMON_UNSUPPORTED, "the file format '%.*s' is not supported",
                 (int)CP_MIN(suffix.size, 100), (const char *)suffix.data);
}

const cp_format *cp_format_for_content(cp_bytes head) {
  for (size_t i = 0; i < CP_COUNT_OF(formats); i++) {
    const char *magic = formats[i].magic;
    if (magic == NULL || head.size < strlen(magic)) continue;
    if (memcmp(head.data, magic, strlen(magic)) == 0) return formats[i].format;
  }
  return NULL;
}
