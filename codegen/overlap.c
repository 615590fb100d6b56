/* The helpers with which a guard finds out whether arrays overlap. */
#include "codegen/guard.h"

const char *overlap_span_type(Support *support)
{
    support_helper(support, HELPER_SUM, TYPE_VOID);
    support_helper(support, HELPER_PRODUCT, TYPE_VOID);
    support_define(support, "weir_span",
                   "/* The elements begin:end behind a pointer, or behind each of a table's. */\n"
                   "typedef struct {\n"
                   "    const void *data;\n"
                   "    int64_t begin, end, size;\n"
                   "    bool is_written;\n"
                   "    int64_t rows; /* -1 unless it is a table */\n"
                   "} weir_span;\n");
    support_define(support, "weir_address",
                   "/* Saturates, so that a wild bound overlaps whatever lies on its side. */\n"
                   "static inline int64_t weir_address(const weir_span *span, int64_t element)\n"
                   "{\n"
                   "    int64_t start = (int64_t)(__UINTPTR_TYPE__)span->data;\n"
                   "    return weir_sum(start, weir_product(element, span->size));\n"
                   "}\n");
    return "weir_span";
}

static const char pairwise[] =
    "static inline bool weir_apart(const weir_span *spans, int count)\n"
    "{\n"
    "    for (const weir_span *a = spans; a < spans + count; a++)\n"
    "        for (const weir_span *b = spans; b < a; b++)\n"
    "            if ((a->is_written || b->is_written) && a->begin < a->end && b->begin < b->end "
    "&&\n"
    "                weir_address(a, a->begin) < weir_address(b, b->end) &&\n"
    "                weir_address(b, b->begin) < weir_address(a, a->end))\n"
    "                return false;\n"
    "    return true;\n"
    "}\n";

static const char sorted[] =
    "void weir_sort(void *, __SIZE_TYPE__, __SIZE_TYPE__, int (*)(const void *, const void *))\n"
    "    __asm__(\"qsort\");\n"
    "\n"
    "static int weir_span_order(const void *left, const void *right)\n"
    "{\n"
    "    const weir_span *a = left, *b = right;\n"
    "    return (a->begin > b->begin) - (a->begin < b->begin);\n"
    "}\n"
    "\n"
    "/* Sorts all rows by address, and sweeps over them. */\n"
    "static bool weir_rows_apart(const weir_span *spans, int count)\n"
    "{\n"
    "    __SIZE_TYPE__ room = 1, used = 0;\n"
    "    for (int k = 0; k < count; k++)\n"
    "        room += spans[k].rows < 0 ? 1 : (__SIZE_TYPE__)spans[k].rows;\n"
    "    weir_span *rows = __builtin_malloc(room * sizeof *rows);\n"
    "    if (!rows)\n"
    "        return false;\n"
    "    for (const weir_span *span = spans; span < spans + count; span++) {\n"
    "        int64_t height = span->begin >= span->end ? 0 : span->rows < 0 ? 1 : span->rows;\n"
    "        for (int64_t k = 0; k < height; k++) {\n"
    "            weir_span *row = &rows[used++];\n"
    "            *row = *span;\n"
    "            if (span->rows >= 0)\n"
    "                __builtin_memcpy(&row->data, (void *const *)span->data + k, sizeof(void *));\n"
    "            row->begin = weir_address(row, span->begin);\n"
    "            row->end = weir_address(row, span->end);\n"
    "        }\n"
    "    }\n"
    "    weir_sort(rows, used, sizeof *rows, weir_span_order);\n"
    "    int64_t touched = INT64_MIN, written = INT64_MIN;\n"
    "    bool is_apart = true;\n"
    "    for (const weir_span *row = rows; is_apart && row < rows + used; row++) {\n"
    "        is_apart = row->begin >= (row->is_written ? touched : written);\n"
    "        touched = row->end > touched ? row->end : touched;\n"
    "        written = row->is_written ? row->end : written;\n"
    "    }\n"
    "    __builtin_free(rows);\n"
    "    return is_apart;\n"
    "}\n";

const char *overlap_test(Support *support, bool has_row_tables)
{
    return has_row_tables ? support_define(support, "weir_rows_apart", sorted)
                          : support_define(support, "weir_apart", pairwise);
}

const char *overlap_measure(Support *support, Type type)
{
    const char *name = arena_format(support->arena, "weir_measure_%s", type_name(type));
    return support_define(
        support, name,
        arena_format(
            support->arena,
            "/* Finds the extremes of data[begin:end], unless that starts before it. */\n"
            "static inline bool %s(const %s *data, int64_t begin, int64_t end,\n"
            "        int64_t *least, int64_t *greatest)\n"
            "{\n"
            "    if (begin >= end || begin < 0)\n"
            "        return begin >= end;\n"
            "    %s low = data[begin], high = low;\n"
            "    for (int64_t k = begin; k < end; k++) {\n"
            "        low = data[k] < low ? data[k] : low;\n"
            "        high = data[k] > high ? data[k] : high;\n"
            "    }\n"
            "    *least = (int64_t)low;\n"
            "    *greatest = (int64_t)high;\n"
            "    return *least <= *greatest && *least >= INT32_MIN && *greatest < 1LL << 40;\n"
            "}\n",
            name, support_type(type), support_type(type)));
}
