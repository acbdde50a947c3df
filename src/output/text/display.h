/* Text as a terminal shows it. */
#ifndef CP_OUTPUT_TEXT_DISPLAY_H
#define CP_OUTPUT_TEXT_DISPLAY_H

#include "base/text.h"

/* Appends the text with escapes in place of whatever could move the cursor, change colours or
 * reorder the line, and of bytes that are not UTF-8. */
void cp_display_escape(cp_bytes text, cp_text *out);

/* The longest start of escaped text that takes at most `most` cells. */
typedef struct cp_display_fit {
  size_t size;
  size_t cells;
} cp_display_fit;
cp_display_fit cp_display_measure(cp_bytes text, size_t most);

#endif
