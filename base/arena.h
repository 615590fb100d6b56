/* Pools of memory that are released together. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_position, first_argument) \
    __attribute__((format(printf, format_position, first_argument)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct Arena Arena;

/* A child is destroyed with its parent at the latest. Only a root (`parent` NULL) can fail to be
   created, and is then NULL. */
Arena *arena_create(Arena *parent);
void arena_destroy(Arena *arena);

/* Allocation never returns NULL: when memory runs out anywhere in the family of `arena`, control
   jumps to `handler`. Returns the handler that was set before. */
jmp_buf *arena_on_exhaustion(Arena *arena, jmp_buf *handler);
_Noreturn void arena_exhausted(Arena *arena);

/* Calls `release(resource)` when the arena is destroyed, last registered first. */
void arena_defer(Arena *arena, void (*release)(void *), void *resource);

/* Zeroed memory for `count` items, aligned for any type. */
void *arena_allocate(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
#define arena_new(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

char *arena_string(Arena *arena, const char *string);
char *arena_substring(Arena *arena, const char *start, size_t length);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_format_list(Arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* 1, 2, 3, ... across the whole family: an identity that does not depend on an address. */
uint64_t arena_next_serial(Arena *arena);

#endif
