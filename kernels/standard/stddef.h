/* <stddef.h> for NVRTC, which has size_t, ptrdiff_t and NULL built in. */
#ifndef STANDARD_STDDEF_H
#define STANDARD_STDDEF_H

#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

#endif
