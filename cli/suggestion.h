/* Finding what a mistyped word most likely meant. */
#ifndef CLI_SUGGESTION_H
#define CLI_SUGGESTION_H

#include <stddef.h>

/* Set `word`, and offer each candidate. */
typedef struct suggestion {
  const char *word;
  const char *best; /* NULL if none is near. */
  size_t distance;
} suggestion;
void suggestion_offer(suggestion *guess, const char *candidate);

#endif
