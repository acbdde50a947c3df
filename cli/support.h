/* Failing, memory and text, for the rest of the command. */
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include <cpaimon/cpaimon.h>
#include <stdio.h>

#define STATUS CPAIMON_NODISCARD cpaimon_status
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TRY(call)                          \
  do {                                     \
    cpaimon_status tried = (call);         \
    if (tried != CPAIMON_OK) return tried; \
  } while (0)

/* CPAIMON_INVALID stands for a wrong call. */
PRINTF(3) cpaimon_status fail(cpaimon_error *error, cpaimon_status status, const char *format, ...);
/* As "cannot ACTION 'PATH': REASON", from errno. */
cpaimon_status fail_on_file(cpaimon_error *error, const char *action, const char *path);

/* Zeroed memory that is kept until `free_kept`. Each ends the program if there is none. */
void *keep_array(size_t count, size_t width);
PRINTF(1) char *keep_format(const char *format, ...);
/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *keep_room(void *items, size_t count, size_t width);
void free_kept(void);

/* Changes the text in place. It also drops the no-break spaces that come with text from a web page.
 */
char *trim(char *text);
/* The whole text must be decimal digits. */
bool parse_count(const char *text, int64_t *out);

/* Finds what a mistyped word most likely meant. Set `word`, and offer each candidate. */
typedef struct suggestion {
  const char *word;
  const char *best; /* NULL if none is near. */
  size_t distance;
} suggestion;
void suggestion_offer(suggestion *guess, const char *candidate);

/* Kept copies, for printing. */

/* With control characters escaped, so that it cannot drive a terminal. */
const char *printable(const char *text);
/* With lines and tabs left as they are. */
const char *printable_lines(const char *text);
const char *size_text(int64_t bytes);
/* Such as "1 file" or "1,200 files". */
const char *count_text(int64_t count, const char *noun);

/* NULL prints as null. */
void print_json_text(FILE *out, const char *text);

int64_t monotonic_millis(void);

#endif
