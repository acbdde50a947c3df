#include "io/http/encoding.h"

#include "io/settings.h"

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
