#include "native.h"

PyMethodDef maintain_functions[] = {{NULL, NULL, 0, NULL}};
