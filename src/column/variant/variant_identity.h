/* A VARIANT as bytes that do not depend on its encoding, which shredding changes. */
#pragma once

#include "base/containers/buffer.h"

/* Integers and decimals count by their value. False, with nothing appended, for a variant that is
 * malformed or too deep. */
bool cp_variant_encode_identity(cp_bytes metadata, cp_bytes value, cp_buffer *out);
