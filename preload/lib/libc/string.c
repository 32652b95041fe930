/* SPDX-License-Identifier: BSD-3-Clause */
/* <string.h>, as far as we use it. The names are in brackets, as some may be macros. */

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Keeps the compiler from turning a loop into a call of the function that it is in. */
#define NO_IDIOM(variable) __asm__("" : "+r"(variable))

typedef uint64_t __attribute__((may_alias, aligned(1))) chunk;

void *(memmove)(void *to, const void *from, size_t size)
{
	const char *source = from;
	char *target = to;
	size_t done = 0;

	if ((uintptr_t)target - (uintptr_t)source < size) {
		while (size-- > 0) {
			NO_IDIOM(size);
			target[size] = source[size];
		}
		return to;
	}
	for (; done + sizeof(chunk) <= size; done += sizeof(chunk)) {
		NO_IDIOM(done);
		*(chunk *)(target + done) = *(const chunk *)(source + done);
	}
	for (; done < size; done++) {
		NO_IDIOM(done);
		target[done] = source[done];
	}
	return to;
}

void *(memcpy)(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

void *(memset)(void *to, int byte, size_t size)
{
	char *target = to;
	size_t done = 0;

	for (; done + sizeof(chunk) <= size; done += sizeof(chunk)) {
		NO_IDIOM(done);
		*(chunk *)(target + done) = (uint8_t)byte * UINT64_C(0x0101010101010101);
	}
	for (; done < size; done++) {
		NO_IDIOM(done);
		target[done] = (char)byte;
	}
	return to;
}

int(memcmp)(const void *left, const void *right, size_t size)
{
	const unsigned char *a = left, *b = right;

	for (size_t i = 0; i < size; i++)
		if (a[i] != b[i])
			return a[i] - b[i];
	return 0;
}

/* Clang calls this where only equality matters. */
int(bcmp)(const void *left, const void *right, size_t size) __attribute__((alias("memcmp")));

void *(memchr)(const void *memory, int byte, size_t size)
{
	for (const char *at = memory; size-- > 0; at++) {
		NO_IDIOM(at);
		if (*at == (char)byte)
			return (void *)at;
	}
	return NULL;
}

void *(memrchr)(const void *memory, int byte, size_t size)
{
	while (size-- > 0)
		if (((const char *)memory)[size] == (char)byte)
			return (char *)memory + size;
	return NULL;
}

size_t(strnlen)(const char *text, size_t most)
{
	size_t length = 0;

	for (; length < most && text[length]; length++)
		NO_IDIOM(length);
	return length;
}

size_t(strlen)(const char *text)
{
	size_t length = 0;

	for (; text[length]; length++)
		NO_IDIOM(length);
	return length;
}

static int compare(const char *left, const char *right, size_t most)
{
	const unsigned char *a = (const unsigned char *)left, *b = (const unsigned char *)right;

	for (size_t i = 0; i < most; i++)
		if (a[i] != b[i] || !a[i])
			return a[i] - b[i];
	return 0;
}

int(strncmp)(const char *left, const char *right, size_t most)
{
	return compare(left, right, most);
}

int(strcmp)(const char *left, const char *right)
{
	return compare(left, right, SIZE_MAX);
}

char *(strchrnul)(const char *text, int letter)
{
	while (*text && *text != (char)letter)
		text++;
	return (char *)text;
}

char *(strchr)(const char *text, int letter)
{
	char *found = strchrnul(text, letter);

	return *found == (char)letter ? found : NULL;
}

char *(strrchr)(const char *text, int letter)
{
	return memrchr(text, letter, strlen(text) + 1);
}

static size_t span(const char *text, const char *letters, bool of_these)
{
	size_t length = 0;

	while (text[length] && (*strchrnul(letters, text[length]) != '\0') == of_these)
		length++;
	return length;
}

size_t(strspn)(const char *text, const char *letters)
{
	return span(text, letters, true);
}

size_t(strcspn)(const char *text, const char *letters)
{
	return span(text, letters, false);
}

char *(strstr)(const char *text, const char *part)
{
	size_t length = strlen(part);

	for (; compare(text, part, length) != 0; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

/* The errors that writing a dump, starting a program or opening an event can give. */
char *(strerror)(int error)
{
#define MEANS(code, text) \
	case code:        \
		return (char *)(text)
	switch (error) {
		MEANS(EACCES, "Permission denied");
		MEANS(EAGAIN, "Resource temporarily unavailable");
		MEANS(EBUSY, "Device or resource busy");
		MEANS(EDQUOT, "Disk quota exceeded");
		MEANS(EEXIST, "File exists");
		MEANS(EFBIG, "File too large");
		MEANS(EINVAL, "Invalid argument");
		MEANS(EIO, "Input/output error");
		MEANS(EISDIR, "Is a directory");
		MEANS(ELOOP, "Too many levels of symbolic links");
		MEANS(EMFILE, "Too many open files");
		MEANS(EMLINK, "Too many links");
		MEANS(ENAMETOOLONG, "File name too long");
		MEANS(ENFILE, "Too many open files in system");
		MEANS(ENODEV, "No such device");
		MEANS(ENOENT, "No such file or directory");
		MEANS(ENOEXEC, "Exec format error");
		MEANS(ENOMEM, "Cannot allocate memory");
		MEANS(ENOSPC, "No space left on device");
		MEANS(ENOSYS, "Function not implemented");
		MEANS(ENOTCONN, "Transport endpoint is not connected");
		MEANS(ENOTDIR, "Not a directory");
		MEANS(ENXIO, "No such device or address");
		MEANS(EOPNOTSUPP, "Operation not supported");
		MEANS(EPERM, "Operation not permitted");
		MEANS(EROFS, "Read-only file system");
		MEANS(ESHUTDOWN, "Cannot send after transport endpoint shutdown");
		MEANS(ESPIPE, "Illegal seek");
		MEANS(ESTALE, "Stale file handle");
		MEANS(ETIMEDOUT, "Connection timed out");
		MEANS(ETXTBSY, "Text file busy");
	}
	return (char *)"Unknown error";
}
