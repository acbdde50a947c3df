#include "suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* The edits that turn one word into the other, or more than `budget`. A swap counts as one. */
static size_t edit_distance(const char *a, const char *b, size_t budget) {
  while (*a != '\0' && tolower((unsigned char)*a) == *b) a++, b++;
  if (*a == '\0' || *b == '\0') return strlen(a) + strlen(b);
  if (budget == 0) return 1;
  size_t rest = least(edit_distance(a + 1, b, budget - 1), edit_distance(a, b + 1, budget - 1));
  rest = least(rest, edit_distance(a + 1, b + 1, budget - 1));
  if (a[0] == b[1] && a[1] == b[0]) rest = least(rest, edit_distance(a + 2, b + 2, budget - 1));
  return 1 + rest;
}

void suggestion_offer(suggestion *guess, const char *candidate) {
  size_t length = strlen(guess->word);
  size_t budget = length <= 4 ? 1 : 2;
  size_t distance = edit_distance(guess->word, candidate, budget);
  bool is_prefix = length >= 3 && strncmp(guess->word, candidate, length) == 0;
  if (is_prefix) distance = least(distance, 1);
  if (distance > budget || (guess->best != NULL && distance >= guess->distance)) return;
  guess->best = candidate;
  guess->distance = distance;
}
