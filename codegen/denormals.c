/* Switching a thread's floating-point unit to flush denormals, and back.

   Compilers do not know that arithmetic depends on the mode. The switch is a barrier to memory,
   which keeps the kernel's loops on their side of it, and an operation of the kernel that slips
   past is merely exact. What must not happen is the reverse, that the user's arithmetic slips in:
   so neither the kernel nor a callback may be inlined. */
#include "codegen/denormals.h"

static const char definition[] =
    "/* Sets the bits of this thread's mode that flush denormals, and returns the old mode. */\n"
    "static inline uint64_t weir_flush(uint64_t wanted)\n"
    "{\n"
    "    uint64_t mode = 0;\n"
    "    __asm__ __volatile__(\"\" ::: \"memory\");\n"
    "#if defined(__SSE2__)\n"
    "    mode = __builtin_ia32_stmxcsr();\n"
    "    if ((mode ^ wanted) & 0x8040)\n"
    "        __builtin_ia32_ldmxcsr((unsigned)(mode ^ ((mode ^ wanted) & 0x8040)));\n"
    "#elif defined(__aarch64__)\n"
    "    __asm__ __volatile__(\"mrs %0, fpcr\" : \"=r\"(mode));\n"
    "    if ((mode ^ wanted) & 0x1000000)\n"
    "        __asm__ __volatile__(\"msr fpcr, %0\" ::\"r\"(mode ^ 0x1000000));\n"
    "#else\n"
    "    (void)wanted;\n"
    "#endif\n"
    "    __asm__ __volatile__(\"\" ::: \"memory\");\n"
    "    return mode;\n"
    "}\n";

bool denormals_are_flushed(const Printer *printer)
{
    return printer->speller.program->graph->flushes_denormals;
}

static const char *switch_name(Printer *printer)
{
    return support_define(&printer->speller.support, "weir_flush", definition);
}

Variable *denormals_enter(Printer *printer)
{
    Variable *outer = printer->own_mode;
    if (!denormals_are_flushed(printer))
        return outer;
    printer->own_mode = symbol_create(printer->arena, "own_mode");
    printer_line(printer, "uint64_t %s = %s(~0U);",
                 spell_declare(&printer->speller, printer->own_mode)->name, switch_name(printer));
    return outer;
}

void denormals_leave(Printer *printer, Variable *outer)
{
    denormals_pause(printer);
    printer->own_mode = outer;
}

void denormals_pause(Printer *printer)
{
    if (denormals_are_flushed(printer))
        printer_line(printer, "%s(%s);", switch_name(printer),
                     spell_use(&printer->speller, printer->own_mode, false));
}

void denormals_resume(Printer *printer)
{
    if (denormals_are_flushed(printer))
        printer_line(printer, "%s = %s(~0U);",
                     spell_use(&printer->speller, printer->own_mode, false), switch_name(printer));
}

const char *denormals_callee(Speller *speller, const char *name)
{
    if (!speller->program->graph->flushes_denormals)
        return name;
    return arena_format(speller->arena, "((__typeof__(&%s) volatile){%s})", name, name);
}
