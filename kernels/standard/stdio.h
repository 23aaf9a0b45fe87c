/* <stdio.h> for NVRTC, which has printf built in. */
#ifndef STANDARD_STDIO_H
#define STANDARD_STDIO_H

#include <stddef.h>

#endif
