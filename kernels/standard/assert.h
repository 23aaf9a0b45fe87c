/* <assert.h> for NVRTC, which has assert and static_assert built in. */
#ifndef STANDARD_ASSERT_H
#define STANDARD_ASSERT_H

#include <stddef.h>

#endif
