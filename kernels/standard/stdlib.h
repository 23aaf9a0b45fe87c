/* <stdlib.h> for NVRTC, which has abs, labs and llabs built in. */
#ifndef STANDARD_STDLIB_H
#define STANDARD_STDLIB_H

#include <stddef.h>

#endif
