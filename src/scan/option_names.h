/* Which table options there are. */
#ifndef CP_SCAN_OPTION_NAMES_H
#define CP_SCAN_OPTION_NAMES_H

typedef enum cp_option_use {
  CP_OPTION_HEEDED,
  CP_OPTION_FLAG,      /* Heeded, and true or false. */
  CP_OPTION_STREAMING, /* Heeded by streams alone. */
  CP_OPTION_IDLE,      /* Java defines it, but it changes nothing here. */
  CP_OPTION_UNKNOWN
} cp_option_use;

cp_option_use cp_option_classify(const char *key);
/* The name that an unknown one narrowly misses, or NULL. */
const char *cp_option_nearest(const char *key);

#endif
