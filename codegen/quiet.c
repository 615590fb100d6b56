/* The warnings that a generated file switches off, and what each compiler calls them. */
#include "codegen/support.h"

enum { FOR_GCC = 1, FOR_CLANG = 2, FOR_BOTH = 3, WITHOUT_OPENMP = 4 };

static const struct {
    unsigned kind, compilers;
    const char *name;
} warnings[] = {
    {QUIET_LIBRARY_NAME, FOR_GCC, "builtin-declaration-mismatch"},
    {QUIET_LIBRARY_NAME, FOR_CLANG, "incompatible-library-redeclaration"},
    {QUIET_LIBRARY_NAME, FOR_CLANG, "builtin-requires-header"},
    {QUIET_TAUTOLOGY, FOR_BOTH, "tautological-compare"},
    {QUIET_RANGE, FOR_BOTH, "sign-compare"},
    {QUIET_RANGE, FOR_GCC, "type-limits"},
    {QUIET_RANGE, FOR_GCC, "bool-compare"},
    {QUIET_RANGE, FOR_GCC, "bool-operation"},
    {QUIET_CONSTANTS, FOR_BOTH, "div-by-zero"},
    {QUIET_CONSTANTS, FOR_BOTH, "shift-count-negative"},
    {QUIET_CONSTANTS, FOR_BOTH, "shift-count-overflow"},
    {QUIET_CONSTANTS, FOR_GCC, "overflow"},
    {QUIET_CONSTANTS, FOR_CLANG, "integer-overflow"},
    {QUIET_CONSTANTS, FOR_CLANG, "constant-conversion"},
    {QUIET_CONSTANTS, FOR_CLANG, "xor-used-as-pow"},
    {QUIET_UNWRITTEN, FOR_BOTH, "uninitialized"},
    {QUIET_UNWRITTEN, FOR_GCC, "maybe-uninitialized"},
    {QUIET_BOUNDS, FOR_BOTH, "array-bounds"},
    {QUIET_BOUNDS, FOR_GCC, "stringop-overflow"},
    {QUIET_BOUNDS, FOR_GCC, "stringop-overread"},
    {QUIET_BOUNDS, FOR_GCC, "aggressive-loop-optimizations"},
    {QUIET_LANES, FOR_CLANG, "pass-failed"},
    {QUIET_GUEST, FOR_BOTH, "pedantic"},
    {QUIET_GUEST, FOR_BOTH, "shadow"},
    {QUIET_GUEST, FOR_BOTH, "cast-qual"},
    {QUIET_GUEST, FOR_BOTH, "conversion"},
    {QUIET_GUEST, FOR_BOTH, "sign-conversion"},
    {QUIET_GUEST, FOR_BOTH, "declaration-after-statement"},
    {QUIET_GUEST, FOR_CLANG, "c11-extensions"},
    {QUIET_FORMAT, FOR_BOTH, "format"},
    {QUIET_FORMAT, FOR_BOTH, "format-security"},
    {QUIET_OPENMP, WITHOUT_OPENMP, "unknown-pragmas"},
    {QUIET_CLAUSES, WITHOUT_OPENMP, "unused-function"},
};

void support_print_quiet(unsigned quiet, Text *out)
{
    static const char *const tests[] = {
        [FOR_GCC] = "#ifndef __clang__\n",
        [FOR_CLANG] = "#ifdef __clang__\n",
        [FOR_BOTH] = "",
        [WITHOUT_OPENMP] = "#ifndef _OPENMP\n",
    };
    for (unsigned compilers = FOR_GCC; compilers <= WITHOUT_OPENMP; compilers++) {
        int count = 0;
        for (int i = 0; i < COUNT_OF(warnings); i++)
            if (warnings[i].compilers == compilers && (warnings[i].kind & quiet))
                text_format(out, "%s#pragma GCC diagnostic ignored \"-W%s\"\n",
                            count++ ? "" : tests[compilers], warnings[i].name);
        if (count > 0 && compilers != FOR_BOTH)
            text_append(out, "#endif\n");
    }
}
