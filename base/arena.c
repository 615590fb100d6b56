/* Bump allocation from chunks that double in size. */
#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* AddressSanitizer sees an overrun only if a poisoned gap follows each object. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
enum { GAP_SIZE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { GAP_SIZE = 0 };
#endif

enum { FIRST_CHUNK_SIZE = 2 << 10, LARGEST_CHUNK_SIZE = 256 << 10 };

typedef struct Chunk {
    struct Chunk *next;
    max_align_t bytes[];
} Chunk;

typedef struct Deferred {
    struct Deferred *next;
    void (*release)(void *);
    void *resource;
} Deferred;

struct Arena {
    Arena *root, *parent, *children, *older, *younger;
    Chunk *chunks;
    char *unused;
    size_t unused_size, chunk_size;
    Deferred *deferred;
    jmp_buf *handler; /* these two only in the root */
    uint64_t serial;
};

Arena *arena_create(Arena *parent)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena) {
        if (parent)
            arena_exhausted(parent);
        return NULL;
    }
    arena->root = parent ? parent->root : arena;
    arena->parent = parent;
    arena->chunk_size = FIRST_CHUNK_SIZE;
    if (parent) {
        arena->older = parent->children;
        if (arena->older)
            arena->older->younger = arena;
        parent->children = arena;
    }
    return arena;
}

void arena_destroy(Arena *arena)
{
    if (!arena)
        return;
    while (arena->children)
        arena_destroy(arena->children);
    for (Deferred *deferred = arena->deferred; deferred; deferred = deferred->next)
        deferred->release(deferred->resource);
    while (arena->chunks) {
        Chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        free(chunk);
    }
    if (arena->older)
        arena->older->younger = arena->younger;
    if (arena->younger)
        arena->younger->older = arena->older;
    else if (arena->parent)
        arena->parent->children = arena->older;
    free(arena);
}

jmp_buf *arena_on_exhaustion(Arena *arena, jmp_buf *handler)
{
    jmp_buf *previous = arena->root->handler;
    arena->root->handler = handler;
    return previous;
}

void arena_exhausted(Arena *arena)
{
    /* The public interface always sets a handler; only a unit test can be without one. */
    if (!arena->root->handler)
        abort();
    longjmp(*arena->root->handler, 1);
}

void arena_defer(Arena *arena, void (*release)(void *), void *resource)
{
    Deferred *deferred = arena_new(arena, Deferred);
    *deferred = (Deferred){arena->deferred, release, resource};
    arena->deferred = deferred;
}

static void *add_chunk(Arena *arena, size_t size)
{
    Chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk)
        arena_exhausted(arena);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        arena_exhausted(arena);
    size_t room =
        (total + (total == 0) + GAP_SIZE + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (room > arena->unused_size) {
        if (room > arena->chunk_size / 4)
            return add_chunk(arena, total);
        arena->unused = add_chunk(arena, arena->chunk_size);
        arena->unused_size = arena->chunk_size;
        ASAN_POISON_MEMORY_REGION(arena->unused, arena->unused_size);
        if (arena->chunk_size < LARGEST_CHUNK_SIZE)
            arena->chunk_size *= 2;
    }
    void *memory = arena->unused;
    ASAN_UNPOISON_MEMORY_REGION(memory, total);
    arena->unused += room;
    arena->unused_size -= room;
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *string)
{
    return arena_substring(arena, string, strlen(string));
}

char *arena_substring(Arena *arena, const char *start, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return length ? memcpy(copy, start, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments)
{
    char brief[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(brief, sizeof brief, format, again);
    va_end(again);
    if (length < 0)
        arena_exhausted(arena);
    if ((size_t)length < sizeof brief)
        return arena_substring(arena, brief, (size_t)length);
    char *string = arena_allocate(arena, (size_t)length + 1, 1);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    return string;
}

uint64_t arena_next_serial(Arena *arena)
{
    return ++arena->root->serial;
}
