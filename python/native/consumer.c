#include "native.h"

PyMethodDef consumer_functions[] = {{NULL, NULL, 0, NULL}};
