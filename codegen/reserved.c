/* Names that generated code must avoid. It includes only <stdbool.h> and <stdint.h>, and declares
   the library functions that it calls, so that these lists can be complete. */
#include "codegen/codegen.h"
#include "codegen/support.h"

/* Of C up to C23 and of C++, since the header serves both; and what compilers predefine. */
static const char keywords[] =
    " alignas alignof asm auto bool break case char const constexpr continue default do double else"
    " enum extern false float for goto if inline int long nullptr register restrict return short"
    " signed sizeof static static_assert struct switch thread_local true typedef typeof"
    " typeof_unqual union unsigned void volatile while linux unix i386 NULL ";

static const char foreign_keywords[] =
    " and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast"
    " consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new"
    " noexcept not not_eq operator or or_eq private protected public reinterpret_cast requires"
    " static_cast template this throw try typeid typename using virtual xor xor_eq"
    /* Macros of headers that a caller is likely to include first. */
    " I complex imaginary errno EOF NAN INFINITY HUGE_VAL M_PI M_E stdin stdout stderr assert ";

static const char called_by_compilers[] =
    " main _init _fini malloc calloc free aligned_alloc memcpy memmove memset memcmp sincos sincosf ";

/* Each also with `f` or `l` after it, and with `c` before it. */
static const char mathematics[] =
    " abs arg conj creal cimag proj drem exp10 fabs fdim finite frexp gamma ilogb isinf isnan j0 j1"
    " jn ldexp lgamma llrint llround logb lrint lround modf nan nearbyint nextafter nexttoward"
    " pow10 remainder remquo roundeven scalb scalbln scalbn signbit significand sincos y0 y1 yn ";

static const char library[] =
    " abort alloca bcmp bcopy bzero dcgettext dgettext div execl execle execlp execv execve execvp"
    " exit ffs ffsl ffsll fork fprintf fputc fputs fscanf fwrite fopen fread gettext imaxabs index"
    " isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace"
    " isupper isxdigit labs llabs longjmp memalign memccpy memchr mempcpy posix_memalign printf"
    " putc putchar puts realloc rindex scanf setjmp snprintf sprintf sscanf stpcpy stpncpy"
    " strcasecmp strcat strchr strcmp strcpy strcspn strdup strerror strfmon strftime strlen"
    " strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr strtod"
    " strtof strtok strtol toascii tolower toupper vfork vfprintf vprintf vsnprintf vsprintf ";

static bool is_listed(const char *words, const char *name, size_t length)
{
    for (const char *word = words; word[1]; word = strchr(word + 1, ' '))
        if (strncmp(word + 1, name, length) == 0 && word[length + 1] == ' ')
            return true;
    return false;
}

static bool has_word(const char *words, const char *name)
{
    return is_listed(words, name, strlen(name));
}

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name), tail = strlen(suffix);
    return length >= tail && strcmp(name + length - tail, suffix) == 0;
}

static bool belongs_to_stdint(const char *name)
{
    static const char *const families[] = {"INT",    "UINT",  "SIZE_",      "PTRDIFF_",
                                           "WCHAR_", "WINT_", "SIG_ATOMIC_"};
    if (ends_with(name, "_t"))
        return starts_with(name, "int") || starts_with(name, "uint") || strcmp(name, "size_t") == 0;
    if (ends_with(name, "_MAX") || ends_with(name, "_MIN") || ends_with(name, "_C") ||
        ends_with(name, "_WIDTH"))
        for (int i = 0; i < COUNT_OF(families); i++)
            if (starts_with(name, families[i]))
                return true;
    return false;
}

bool reserved_by_language(const char *name)
{
    bool is_internal = name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
    return is_internal || starts_with(name, "WEIR_") || has_word(keywords, name) ||
           belongs_to_stdint(name);
}

static bool is_math_stem(const char *name, size_t length)
{
    char stem[16] = {0};
    if (length == 0 || length >= sizeof stem)
        return false;
    memcpy(stem, name, length);
    Operator op = operator_named(stem);
    return (op && operator_is_library_function(op)) || is_listed(mathematics, stem, length);
}

static bool is_math_function(const char *name)
{
    size_t length = strlen(name);
    return is_math_stem(name, length) ||
           ((ends_with(name, "f") || ends_with(name, "l")) && is_math_stem(name, length - 1));
}

bool reserved_by_library(const char *name)
{
    return is_math_function(name) || (name[0] == 'c' && is_math_function(name + 1)) ||
           has_word(library, name) || has_word(called_by_compilers, name);
}

bool reserved_by_compiler(const char *name)
{
    return has_word(called_by_compilers, name) || starts_with(name, "omp_") ||
           starts_with(name, "GOMP_");
}

bool reserved_by_entry(const char *name)
{
    return has_word(" " CODEGEN_ENTRY " " CODEGEN_MARK " " CODEGEN_MARK_CONTEXT
                    " " CODEGEN_PARALLEL_WORK " weir_arguments weir_status ",
                    name);
}

bool reserved_for_variables(const char *name)
{
    return reserved_by_language(name) || has_word(foreign_keywords, name) ||
           reserved_by_library(name);
}

const char *reserved_escape(Arena *arena, const char *name)
{
    bool is_kept = name[0] == '_' || starts_with(name, "weir") || starts_with(name, "WEIR") ||
                   strcmp(name, "omp") == 0 || starts_with(name, "omp_") ||
                   starts_with(name, "omp.");
    char *escaped = arena_format(arena, "%s%s", is_kept ? "my_" : "", name);
    for (char *dot = strchr(escaped, '.'); dot; dot = strchr(dot, '.'))
        *dot = '_';
    return escaped;
}
