/* The encodings that requests and signatures use. Each appends to `out`. */
#ifndef CP_IO_HTTP_ENCODING_H
#define CP_IO_HTTP_ENCODING_H

#include "base/text.h"

typedef enum cp_escaping {
  CP_ESCAPE_ALL,  /* All but letters, digits and -._~ */
  CP_ESCAPE_PATH, /* The same, but slashes stay. */
  CP_ESCAPE_FORM  /* As Java's URLEncoder. */
} cp_escaping;

void cp_add_escaped(cp_text *out, const char *text, cp_escaping escaping);
/* Undoes any of them; a plus is a space. False if an escape is malformed or stands for NUL. */
bool cp_add_unescaped(cp_text *out, const char *text);

void cp_add_hex(cp_text *out, cp_bytes bytes);
void cp_add_base64(cp_text *out, cp_bytes bytes);
/* The URL-safe alphabet, without padding. */
void cp_add_base64url(cp_text *out, cp_bytes bytes);
/* False if `text` is not base64. */
bool cp_add_from_base64(cp_text *out, const char *text);

static inline cp_bytes cp_text_bytes(const cp_text *text) {
  return cp_bytes_of(cp_text_string(text), text->size);
}

#endif
