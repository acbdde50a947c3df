#include "io/http/encoding.h"

#include "io/settings.h"

#define LETTERS_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
static const char BASE64[] = LETTERS_AND_DIGITS "+/";
static const char BASE64URL[] = LETTERS_AND_DIGITS "-_";

static void add_hex_byte(cp_text *out, uint8_t byte, const char *digits) {
  cp_text_append(out, (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
}

void cp_add_escaped(cp_text *out, const char *text, cp_escaping escaping) {
  static const char *const kept[] = {
      [CP_ESCAPE_ALL] = "-._~", [CP_ESCAPE_PATH] = "-._~/", [CP_ESCAPE_FORM] = "-._*"};
  for (; *text != '\0'; text++) {
    if (cp_is_word(cp_bytes_of(text, 1), kept[escaping])) {
      cp_text_add_char(out, *text);
    } else if (*text == ' ' && escaping == CP_ESCAPE_FORM) {
      cp_text_add_char(out, '+');
    } else {
      cp_text_add_char(out, '%');
      add_hex_byte(out, (uint8_t)*text, "0123456789ABCDEF");
    }
  }
}

static int hex_value(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  int letter = digit | 0x20;
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool cp_add_unescaped(cp_text *out, const char *text) {
  for (; *text != '\0'; text++) {
    int byte = *text == '+' ? ' ' : *text;
    if (byte == '%') {
      if (hex_value(text[1]) < 0 || hex_value(text[2]) < 0) return false;
      byte = hex_value(text[1]) * 16 + hex_value(text[2]);
      text += 2;
    }
    if (byte == 0) return false;
    cp_text_add_char(out, (char)byte);
  }
  return true;
}

void cp_add_hex(cp_text *out, cp_bytes bytes) {
  for (size_t i = 0; i < bytes.size; i++) add_hex_byte(out, bytes.data[i], "0123456789abcdef");
}

static void add_unpadded(cp_text *out, cp_bytes bytes, const char *alphabet) {
  uint32_t bits = 0;
  unsigned held = 0;
  for (size_t i = 0; i < bytes.size; i++) {
    bits = (bits & 0xff) << 8 | bytes.data[i];
    for (held += 8; held >= 6; held -= 6) cp_text_add_char(out, alphabet[bits >> (held - 6) & 63]);
  }
  if (held > 0) cp_text_add_char(out, alphabet[bits << (6 - held) & 63]);
}

void cp_add_base64(cp_text *out, cp_bytes bytes) {
  add_unpadded(out, bytes, BASE64);
  cp_text_append(out, "==", (3 - bytes.size % 3) % 3);
}

void cp_add_base64url(cp_text *out, cp_bytes bytes) { add_unpadded(out, bytes, BASE64URL); }

bool cp_add_from_base64(cp_text *out, const char *text) {
  uint32_t bits = 0;
  unsigned held = 0;
  for (; *text != '\0' && *text != '='; text++) {
    const char *digit = strchr(BASE64, *text);
    if (digit == NULL) return false;
    bits = (bits & 0xff) << 6 | (uint32_t)(digit - BASE64);
    held += 6;
    if (held >= 8) {
      held -= 8;
      cp_text_add_char(out, (char)(bits >> held));
    }
  }
  return held < 6 && text[strspn(text, "=")] == '\0';
}
