/* Caps on what an input may claim. Past one, a read fails with CPAIMON_OVER_LIMIT and names it. */
#ifndef CP_BASE_LIMITS_H
#define CP_BASE_LIMITS_H

enum {
  CP_MAX_NESTING_DEPTH = 100,        /* Of types, filters and variants. */
  CP_MAX_METADATA_BYTES = 256 << 20, /* Of one footer, schema, snapshot or index. */
  CP_MAX_PAGE_BYTES = 512 << 20,     /* Of one page or block, decompressed. */
  CP_MAX_OPTIONS = 32768,            /* In one set, which is searched one by one. */
  CP_MAX_FILTER_TOKENS = 4000000,    /* Names, values, keywords and signs in a filter's text. */
  CP_MAX_FILTER_BYTES = 64 << 20
};

#endif
