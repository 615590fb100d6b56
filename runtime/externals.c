/* Calling C functions of any signature, through libffi. */
#include "runtime/externals.h"

#include "graph/print.h"
#include "runtime/compile.h"

#include <dlfcn.h>
#include <ffi.h>

typedef struct {
    Arena *arena;
    void *library;
    Table prepared;
} Linker;

typedef struct {
    ffi_cif signature;
    void (*address)(void);
} Prepared;

static ffi_type *foreign_type(Type type)
{
    static ffi_type *const types[TYPE_COUNT] = {
        [TYPE_VOID] = &ffi_type_void,         [TYPE_BOOL] = &ffi_type_uint8,
        [TYPE_I8] = &ffi_type_sint8,          [TYPE_I16] = &ffi_type_sint16,
        [TYPE_I32] = &ffi_type_sint32,        [TYPE_I64] = &ffi_type_sint64,
        [TYPE_U8] = &ffi_type_uint8,          [TYPE_U16] = &ffi_type_uint16,
        [TYPE_U32] = &ffi_type_uint32,        [TYPE_U64] = &ffi_type_uint64,
        [TYPE_F32] = &ffi_type_float,         [TYPE_F64] = &ffi_type_double,
        [TYPE_C64] = &ffi_type_complex_float, [TYPE_C128] = &ffi_type_complex_double,
    };
    return types[type];
}

static Prepared *prepare(Linker *linker, const Function *function)
{
    Prepared *prepared = table_get(&linker->prepared, function);
    if (prepared)
        return prepared;
    prepared = arena_new(linker->arena, Prepared);
    prepared->address = (void (*)(void))dlsym(linker->library, function->name);
    int count = function->parameters.count - function->hidden_count;
    ffi_type **types = arena_array(linker->arena, ffi_type *, count);
    for (int k = 0; k < count; k++) {
        FunctionParameter parameter = function->parameters.items[k];
        types[k] = parameter.is_pointer ? &ffi_type_pointer : foreign_type(parameter.type);
    }
    ffi_cif *signature = &prepared->signature;
    ffi_type *result = foreign_type(function->result);
    ffi_status status =
        function->fixed_count
            ? ffi_prep_cif_var(signature, FFI_DEFAULT_ABI, (unsigned)function->fixed_count,
                               (unsigned)count, result, types)
            : ffi_prep_cif(signature, FFI_DEFAULT_ABI, (unsigned)count, result, types);
    if (!prepared->address || status != FFI_OK)
        return NULL;
    table_put(linker->arena, &linker->prepared, function, prepared);
    return prepared;
}

static bool call_linked(void *linker, const Function *function, const ExternalArgument *arguments,
                        Value *result)
{
    Prepared *prepared = prepare(linker, function);
    if (!prepared)
        return false;
    int count = function->parameters.count - function->hidden_count;
    ExternalArgument stored[count + 1];
    void *addresses[count + 1];
    for (int k = 0; k < count; k++) {
        addresses[k] = &stored[k];
        if (function->parameters.items[k].is_pointer)
            stored[k].pointer = arguments[k].pointer;
        else
            value_store(function->parameters.items[k].type, arguments[k].value, &stored[k]);
    }
    /* libffi widens an integer result by its signedness, which is how a Value holds it. */
    Value returned = {0};
    ffi_call(&prepared->signature, prepared->address, &returned, addresses);
    *result = type_is(function->result, CLASS_FLOATING) ? value_load(function->result, &returned)
                                                        : returned;
    return true;
}

Externals *externals_load(Arena *arena, StringList link_inputs, int copy, Diagnostics *diagnostics)
{
    Linker *linker = arena_new(arena, Linker);
    *linker = (Linker){.arena = arena, .library = RTLD_DEFAULT};
    if (link_inputs.count > 0) {
        /* Nothing in this library uses the inputs, so the linker must be told to keep them. */
        CompileOptions options = {0};
        vector_push(arena, &options.link_inputs, "-Wl,--no-as-needed,--whole-archive");
        for_each (input, link_inputs)
            vector_push(arena, &options.link_inputs, *input);
        vector_push(arena, &options.link_inputs, "-Wl,--no-whole-archive");
        const char *source = arena_format(arena, "const int weir_copy = %d;\n", copy);
        linker->library = compile_and_load(arena, source, &options, diagnostics);
        if (!linker->library)
            return NULL;
    }
    return arena_copy(arena, &(Externals){call_linked, linker}, 1, sizeof(Externals));
}

typedef struct {
    Arena *arena;
    const Externals *inner;
    CallList *log;
} Recorder;

static bool call_recorded(void *context, const Function *function,
                          const ExternalArgument *arguments, Value *result)
{
    Recorder *recorder = context;
    if (!function->is_pure) {
        Call call = {function, arena_copy(recorder->arena, arguments,
                                          (size_t)function->parameters.count, sizeof *arguments)};
        vector_push(recorder->arena, recorder->log, call);
    }
    return recorder->inner->call(recorder->inner->context, function, arguments, result);
}

Externals *externals_record(Arena *arena, const Externals *inner, CallList *log)
{
    Recorder *recorder = arena_new(arena, Recorder);
    *recorder = (Recorder){arena, inner, log};
    return arena_copy(arena, &(Externals){call_recorded, recorder}, 1, sizeof(Externals));
}

const char *call_text(Arena *arena, Call call)
{
    Text text = {.arena = arena};
    text_format(&text, "%s(", call.function->name);
    for (int k = 0; k < call.function->parameters.count - call.function->hidden_count; k++) {
        FunctionParameter parameter = call.function->parameters.items[k];
        text_format(&text, "%s%s", k ? ", " : "",
                    parameter.is_pointer
                        ? "&"
                        : value_text(arena, parameter.type, call.arguments[k].value));
    }
    text_append(&text, ")");
    return text_string(&text);
}
