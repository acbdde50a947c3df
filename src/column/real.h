/* The text of floats and doubles, in any locale. Java's spelling is in column/java_text.h. */
#ifndef CP_COLUMN_REAL_H
#define CP_COLUMN_REAL_H

#include "base/bytes.h"

/* `digits` times ten to the `exponent`. The digits end in no zero, unless they are 0. */
typedef struct cp_real_digits {
  uint64_t digits;
  int exponent;
} cp_real_digits;

/* The fewest digits that read back as the magnitude of a finite value; of those, the nearest. */
cp_real_digits cp_double_digits(double value);
cp_real_digits cp_float_digits(float value);

/* Those digits as Python prints them: 1.0, -0.0, 0.0001, 1e-05, 1.5e+16. The rest are NaN, Infinity
 * and -Infinity. Each writes at most CP_REAL_TEXT_MAX bytes, with no NUL, and returns how many. */
enum { CP_REAL_TEXT_MAX = 32 };
size_t cp_format_double(double value, char *out);
size_t cp_format_float(float value, char *out);

/* The nearest value to a numeral of column/decimal.h, which may be an infinity; or `nan`, `inf` or
 * `infinity`, in any letter case and with any sign. */
bool cp_parse_double(cp_bytes text, double *out);
bool cp_parse_float(cp_bytes text, float *out);

#endif
