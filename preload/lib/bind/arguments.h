/* SPDX-License-Identifier: BSD-3-Clause */
#pragma once

#include <stdint.h>

#include "preload/lib/bind/hook.h"

/*
 * Wrappers need none of their library's types, because each integer or pointer argument travels in
 * a register or stack slot of its own. Above an int, such a word holds anything.
 */
typedef uintptr_t word;

#define ARGUMENTS_MAX 13

/* clang-format off */
#define WORDS_0(X) X##_NONE
#define WORDS_1(X) X(0)
#define WORDS_2(X) WORDS_1(X), X(1)
#define WORDS_3(X) WORDS_2(X), X(2)
#define WORDS_4(X) WORDS_3(X), X(3)
#define WORDS_5(X) WORDS_4(X), X(4)
#define WORDS_6(X) WORDS_5(X), X(5)
#define WORDS_7(X) WORDS_6(X), X(6)
#define WORDS_8(X) WORDS_7(X), X(7)
#define WORDS_9(X) WORDS_8(X), X(8)
#define WORDS_10(X) WORDS_9(X), X(9)
#define WORDS_11(X) WORDS_10(X), X(10)
#define WORDS_12(X) WORDS_11(X), X(11)
#define WORDS_13(X) WORDS_12(X), X(12)
/* clang-format on */
#define AS_PARAMETER(i) word a##i
#define AS_PARAMETER_NONE void
#define AS_ARGUMENT(i) a##i
#define AS_ARGUMENT_NONE 0
#define PARAMETERS(n) WORDS_##n(AS_PARAMETER)
#define ARGUMENTS(n) WORDS_##n(AS_ARGUMENT)
#define AS_WRAPPED(i) word a##i
#define AS_WRAPPED_NONE __attribute__((unused)) word none
/* Where the hook stands in the list makes no difference, as it has a register of its own. */
#define WRAPPER_PARAMETERS(n) WORDS_##n(AS_WRAPPED), hook_argument hook
#define ARGUMENT_ARRAY(n) ((const word[ARGUMENTS_MAX]){ ARGUMENTS(n) })

#define AS_ELEMENT(i) arguments[i]

/* Arguments that a function does not declare do it no harm, so any can be called like this. */
static inline word call_with_words(void *function, const word arguments[ARGUMENTS_MAX])
{
	return ((word(*)(PARAMETERS(13)))function)(WORDS_13(AS_ELEMENT));
}
