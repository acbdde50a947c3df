/* Whitespace as Java knows it, which leaves out the spaces that do not break. */
#ifndef CP_FORMAT_WHITESPACE_H
#define CP_FORMAT_WHITESPACE_H

#include "base/bytes.h"

/* Whether it holds nothing else. */
bool cp_is_blank(cp_bytes text);

#endif
